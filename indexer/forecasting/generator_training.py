"""The job that trains the generator of previews."""

from indexer.forecasting import generators, withdrawing
from indexer.forecasting.jobs import TRAIN_GENERATOR, GeneratorSummary, PictureTrainingOptions
from indexer.forecasting.picture_split import PictureSplit
from indexer.jobs.effects import publishing, taking_effect
from indexer.models import Job, PreviewGenerator
from inference.forecast.case_video import CaseVideo
from inference.forecast.compact.cross_validation import FRAMES, variants
from inference.forecast.generation.collage.fitting import enough_of, fit_collage
from inference.forecast.generation.protocol import Generator
from inference.forecast.scoring import Scores
from inference.progress import Progress, within
from inference.screening import scene

Kind = PreviewGenerator.Kind


@TRAIN_GENERATOR.handles
def train_generator(job: Job, options: PictureTrainingOptions, progress: Progress) -> GeneratorSummary:
    row = PreviewGenerator.objects.filter(job=job).first() or _scored_generator(job, options, progress)
    cases = sorted(row.training_revisions.values_list("timeline__case__name", flat=True))
    return GeneratorSummary(description=str(row), cases=cases, scores=row.scores)


def first_generator(job: Job, progress: Progress) -> PreviewGenerator:
    """For a preview that finds none."""
    options = PictureTrainingOptions()
    split = PictureSplit(job, options, within(progress, 0, 0.02), hold_out=False)
    return _store(job, options, split, *_fit(split, split.videos, options, within(progress, 0.02, 1)), scores={})


def _scored_generator(job: Job, options: PictureTrainingOptions, progress: Progress) -> PreviewGenerator:
    # The scores' libraries are slow to import, and a preview needs none of them.
    from inference.forecast.generation.perceptual import Perception
    from inference.forecast.generation.scoring import Judges, score_generation
    from inference.forecast.generation.text_scores import Wording

    split = PictureSplit(job, options, within(progress, 0, 0.02))
    trials, judges, scores = split.trials(balanced=True), Judges(), {}
    if trials:  # before training, so that a failed download wastes none
        has_clip = options.perceptual or scene.MODEL.is_at_hand()
        judges = Judges(Wording(split.corpus.tree) if has_clip else None, Perception() if options.perceptual else None)
    generator, videos = _fit(split, split.videos, options, within(progress, 0.02, 0.4))
    if trials:
        team = split.compact_team(with_frames=FRAMES in variants(split.recordings))
        scores = score_generation(team, generator, trials, split.recordings, judges, within(progress, 0.4, 0.8))
    if split.held_out and not options.base:  # a collage is quick to make again, and the more precedents the better
        generator, videos = _fit(split, split.corpus.case_videos(), options, within(progress, 0.8, 1))
    return _store(job, options, split, generator, videos, scores)


def _fit(
    split: PictureSplit, videos: list[CaseVideo], options: PictureTrainingOptions, progress: Progress
) -> tuple[Generator, list[CaseVideo]]:
    """With the cases that it learned from."""
    tree = split.corpus.tree
    if not options.base:
        videos = enough_of(videos, tree)
        return fit_collage(videos, tree, seed=split.seed, progress=progress), videos
    from inference.forecast.generation.diffusion.fitting import fit_diffusion

    updates = options.updates or split.effort.generator_updates
    return fit_diffusion(
        options.base, videos, tree, split.schedule, updates=updates, seed=split.seed, progress=progress
    ), videos


def _store(
    job: Job,
    options: PictureTrainingOptions,
    split: PictureSplit,
    generator: Generator,
    videos: list[CaseVideo],
    scores: Scores,
) -> PreviewGenerator:
    corpus, recordings = split.corpus, [video.recording for video in videos]
    row = PreviewGenerator(project=job.project, job=job, base=options.base, label_ids=corpus.label_ids, scores=scores)
    row.kind, row.concealed = Kind.DIFFUSION if options.base else Kind.COLLAGE, corpus.concealed(recordings)
    provenance = corpus.provenance(recordings, split.seed)
    generator.save(row.folder, provenance | {"scores": scores})
    with publishing(row.folder), taking_effect(job):
        earlier = job.project.preview_generators.all()
        withdrawing.discard([each for each in earlier if not each.base or generators.is_outdated(each)])
        row.save()
        row.training_revisions.set(provenance["training_revisions"])
    return row
