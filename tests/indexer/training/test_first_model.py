from annotations import review
from indexer.models import Job
from indexer.training import retraining
from tests.factories import edit, make_case, make_member, make_project


def test_the_first_approval_of_video_trains_the_first_model_unasked(db):
    project = make_project()
    surgeon = make_member(project, "surgeon")

    def queued_after_approving(*, video):
        case = make_case(project, durations=[2], video=video)
        review.approve(case, surgeon, edit(case, surgeon, [(0, 2, "Setup.Scope.No Action")]))
        for _ in range(2):
            retraining.queue_due_retraining()
        queued = project.jobs.filter(kind="train", state=Job.State.QUEUED).update(state=Job.State.FAILED)
        retraining.queue_due_retraining()
        assert not project.jobs.filter(kind="train", state=Job.State.QUEUED).exists()
        return queued

    assert [queued_after_approving(video=video) for video in (False, True, True)] == [0, 1, 1]
    project.model_versions.create(number=1, label_ids=[], scores={})
    assert queued_after_approving(video=True) == 0
