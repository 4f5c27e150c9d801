/**
 * The player of `library/player.html`, with the editor's buttons and keys. It plays the page's `data-step`s in turn,
 * and follows any change to them inside `data-steps`. A step's clips are its elements with a `data-case`.
 */

import { helpCommand } from "../editor/commands/general.js";
import { justBefore, playbackCommands, skipCommands } from "../editor/commands/playing.js";
import { lengthOf, spanAt } from "../editor/model/spans.js";
import { Player } from "../editor/player/player.js";
import { mountReadouts } from "../editor/player/transport.js";
import { mountControls } from "../editor/ui/controls.js";
import { renderOn, setText } from "../editor/ui/dom.js";
import { clockTime } from "../editor/ui/format.js";
import { Monitors } from "./player/monitors.js";
import { Programme } from "./player/programme.js";
import { mountSeekBar } from "./player/seek-bar.js";

/** @import { Command } from "../editor/ui/controls.js" */

/** @param {ParentNode} parent @param {string} selector */
const all = (parent, selector) => /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);

export class Playlist {
  #root;
  #list;

  /** @param {HTMLElement} root @param {HTMLElement} list */
  constructor(root, list) {
    const screens = all(root, ".screen");
    this.#root = root;
    this.#list = list;
    this.programme = new Programme(screens.length);
    this.player = new Player(this.programme, new Monitors(this.programme, screens));
    this.programme.arrange(this.#steps());
    this.player.seek(0);
  }

  get step() {
    return this.programme.stepAt(this.player.time);
  }

  /** The playhead's time in the case on a screen, unless that screen has finished the step. @param {number} screen */
  caseTime(screen, time = this.player.time) {
    const showing = spanAt(this.step.screens[screen], time);
    return showing && showing.clip.start + time - showing.start;
  }

  /** @param {Record<string, Command[]>} more the page's own commands, by heading */
  mount(more) {
    const { player, programme } = this;
    const noun = this.#root.dataset.noun ?? "";
    const groups = {
      Playback: playbackCommands(player, noun, () => this.step),
      "Moving about": [...skipCommands(player), ...this.#stepCommands(noun)],
      ...more,
      General: [helpCommand],
    };
    mountControls(groups, [player.changed]);
    mountReadouts(player, programme);
    mountSeekBar(player, programme);
    renderOn([player.changed], () => this.#renderPlace());
    new MutationObserver(() => this.#rearrange()).observe(this.#list, { childList: true, subtree: true });
    new ResizeObserver(() => {
      document.body.style.setProperty("--player-height", `${this.#root.offsetHeight}px`);
    }).observe(this.#root);
    this.#list.addEventListener("click", ({ target }) => {
      const step = programme.steps.find(({ element }) => target instanceof Node && element.contains(target));
      if (!step) return;
      player.seek(step.start);
      player.play();
    });
  }

  #steps() {
    return all(this.#list, "[data-step]").map((element) => ({ element, clips: all(element, "[data-case]") }));
  }

  /** The playhead stays on its picture, wherever that has moved. */
  #rearrange() {
    const { player, programme, step: before } = this;
    const steps = this.#steps();
    if (!steps.length) return location.reload();
    const caseTime = this.caseTime(0) ?? 0;
    programme.arrange(steps);
    const step = programme.steps.find(({ element }) => element.id === before.element.id);
    const into = caseTime - (step?.screens[0][0]?.clip.start ?? 0);
    if (player.loop) player.loop = step ?? null;
    player.seek(step ? step.start + Math.max(0, Math.min(into, lengthOf(step) - 1)) : before.start);
  }

  #renderPlace() {
    const { step } = this;
    for (const { element } of this.programme.steps) {
      if (element.ariaCurrent !== String(element === step.element))
        element.ariaCurrent = String(element === step.element);
    }
    all(this.#root, "[data-place]").forEach((caption, screen) => {
      const time = this.caseTime(screen);
      const name = step.screens[screen][0]?.element.dataset.name;
      const place = [name, time !== undefined && `at ${clockTime(time)}`].filter(Boolean).join(" ");
      const isLeadIn = this.player.time - step.start < Number(step.element.dataset.leadInUs);
      setText(caption, [place, isLeadIn && "Lead-in", step.element.dataset.step].filter(Boolean).join(" · "));
    });
  }

  /** @param {string} noun @returns {Command[]} */
  #stepCommands(noun) {
    const { player, programme } = this;
    return [
      {
        id: "previous",
        title: `Previous ${noun}`,
        keys: ["↑"],
        repeats: true,
        run: () => player.seek(programme.stepAt(justBefore(player)).start),
      },
      {
        id: "next",
        title: `Next ${noun}`,
        keys: ["↓"],
        repeats: true,
        enabled: () => this.step.end < programme.duration,
        run: () => player.seek(this.step.end),
      },
    ];
  }
}
