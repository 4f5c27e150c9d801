"""What a scored forecast starts from. The web process reads these names, and may not import the scoring."""

# The first two are the forecaster's, and the others are baselines from the same video.
STARTS = ("from_true_labels", "from_video", "table_from_chances", "table_from_label", "unchanged_label")
FROM_TRUTH, FROM_VIDEO, HEDGED_TABLE, TABLE, UNCHANGED = STARTS
