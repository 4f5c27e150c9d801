import assert from "node:assert/strict";
import test from "node:test";

import { Taxonomy, search } from "../../../../static/editor/model/taxonomy.js";
import { prelabel, rowsOf } from "./generators.js";

const PATHS = [
  "Setup.Scope.Insertion",
  "Setup.Scope.Bleeding",
  "Dissection.Mucosa.Cutting",
  "Dissection.Mucosa.Bleeding",
  "Dissection.Mucosa.No Action",
  "Extracción",
];
const labels = PATHS.map((text, id) => ({ id, path: text.split("."), colours: [] }));
const taxonomy = new Taxonomy(labels, ["Phase", "Task", "Action"]);
const texts = (choices) => choices.map(({ path }) => path.join("."));

test("upper lanes join segments that share a path, across slivers but not real gaps", () => {
  const { segments } = prelabel([0, 4, 0], [4.5, 8, 1], [8, 10, 2], [15, 20, 3], [20, 25, 5]);
  const [phases, , actions] = taxonomy.lanes(segments);
  assert.deepEqual(rowsOf({ segments: phases }), [
    [0, 8, 0],
    [8, 10, 2],
    [15, 20, 3],
    [20, 25, 5],
  ]);
  assert.equal(actions, segments);
});

test("a phase is as likely as its labels together", () => {
  const suggestions = [
    { label: 0, probability: 0.4 },
    { label: 2, probability: 0.3 },
    { label: 3, probability: 0.3 },
  ];
  assert.deepEqual(texts(taxonomy.choices(0, suggestions)), ["Dissection", "Setup", "Extracción"]);
});

const TEMS = new Taxonomy(
  [
    "Closure.Suturing.Stitching",
    "Closure.Suturing.Bleeding",
    "Dissection.Submucosal Dissection.Dissection",
    "Dissection.Submucosal Dissection.Bleeding",
    "Dissection.Mucosal Dissection.Dissection",
    "Dissection.Mucosal Dissection.Bleeding",
    "Removal.Specimen.Removal",
  ].map((text, id) => ({ id, path: text.split("."), colours: [] })),
  ["Phase", "Task", "Action"],
);

/** Moves labels to a phase, giving these answers in turn. Returns the new labels and what was asked. */
async function moveToPhase(ids, phase, ...answers) {
  const asked = [];
  const choice = TEMS.choices(0).find(({ path }) => path[0] === phase);
  const moves = await TEMS.moveUnder(ids, choice, 0, async (parent, level, rest) => {
    asked.push([parent.path.join("."), rest]);
    const answer = answers.shift();
    return TEMS.choicesUnder(parent, level).find(({ path }) => path[level] === answer) ?? null;
  });
  return [moves && ids.map((id) => moves.get(id)), asked];
}

test("a label moved to another phase keeps the names that are valid there, or takes the only ones", async () => {
  assert.deepEqual(await moveToPhase([3, 5], "Closure"), [[1, 1], []]);
  assert.deepEqual(await moveToPhase([0, 5], "Removal"), [[6, 6], []]);
  assert.deepEqual(await moveToPhase([2, 5], "Dissection"), [[2, 5], []]);
});

test("the levels that cannot be kept are asked for, each once", async () => {
  const [moved, asked] = await moveToPhase([0, 1], "Dissection", "Mucosal Dissection", "Dissection");
  assert.deepEqual(moved, [4, 5]);
  assert.deepEqual(asked, [
    ["Dissection", [0, 1]],
    ["Dissection.Mucosal Dissection", [0]],
  ]);
});

test("a question left unanswered moves nothing", async () => {
  assert.equal((await moveToPhase([0, 1], "Dissection", "Mucosal Dissection"))[0], null);
});

test("a label typed in full comes first, whatever the model prefers and whatever is there now", () => {
  for (const { path } of TEMS.choices(2)) {
    const text = path.join(".");
    for (const other of TEMS.choices(2)) {
      const choices = TEMS.choices(2, [{ label: other.label.id, probability: 0.9 }]);
      for (const typed of [text, text.toLowerCase(), path.join(" › "), path.join(" "), path.slice(1).join(".")])
        assert.equal(texts(search(choices, typed, other.path))[0], text);
    }
  }
});

test("search prefers the start of a word to its middle", () => {
  assert.equal(texts(search(TEMS.choices(2), "muc blee"))[0], "Dissection.Mucosal Dissection.Bleeding");
});

test("search takes words in any order, without case or accents", () => {
  assert.deepEqual(texts(search(taxonomy.choices(2), "BLEE muc")), ["Dissection.Mucosa.Bleeding"]);
  assert.deepEqual(texts(search(taxonomy.choices(2), "extraccion")), ["Extracción"]);
});

test("search prefers the task that the segment is already in", () => {
  assert.equal(texts(search(taxonomy.choices(2), "ble", labels[2].path))[0], "Dissection.Mucosa.Bleeding");
});
