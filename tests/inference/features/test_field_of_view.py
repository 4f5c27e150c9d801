import numpy as np

from inference.features.field_of_view import FieldOfView


def scope_frame(brightness=150):
    """A round view, 80 pixels across, on a black frame with a caption in one corner."""
    rows, columns = np.ogrid[:90, :160]
    frame = np.zeros((90, 160, 3), dtype=np.uint8)
    frame[np.hypot(rows - 45, columns - 90) <= 40] = brightness
    frame[2:8, 2:20] = 255
    return frame


def test_the_view_fills_the_crop_and_the_caption_is_left_out():
    view = FieldOfView().crop([scope_frame()], 81, 81)[0]
    np.testing.assert_array_equal(view, scope_frame()[5:86, 50:131])


def test_shadows_and_dark_frames_do_not_move_the_crop():
    shadowed = scope_frame()
    shadowed[:, 100:] = 0
    field_of_view = FieldOfView()
    field_of_view.crop([scope_frame()] * 4, 81, 81)
    views = field_of_view.crop([shadowed] * 4 + [scope_frame(10)] * 100, 81, 81)
    np.testing.assert_array_equal(views[0], shadowed[5:86, 50:131])
    np.testing.assert_array_equal(views[-1], scope_frame(10)[5:86, 50:131])


def test_a_flash_does_not_widen_the_crop():
    views = FieldOfView().crop([scope_frame()] * 15 + [np.full((90, 160, 3), 255, dtype=np.uint8)], 81, 81)
    np.testing.assert_array_equal(views[0], scope_frame()[5:86, 50:131])


def test_a_dark_video_is_left_whole():
    np.testing.assert_array_equal(FieldOfView().crop([scope_frame(10)], 90, 160)[0], scope_frame(10))
