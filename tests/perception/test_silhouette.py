import cv2
import numpy as np

from edge_agent.domain.geometry import Box
from edge_agent.perception.background import Behind
from edge_agent.perception.silhouette import silhouette

BOX = Box(20, 10, 50, 90)
SCENE = np.full((100, 80, 3), (140, 150, 160), np.uint8)
COAT = (90, 30, 20)


def person(colour=COAT):
    image = SCENE.copy()
    image[10:90, 24:46] = colour
    return image


def agreement(mask):
    truth = (person() != SCENE).any(2)
    return ((mask > 0) & truth).sum() / ((mask > 0) | truth).sum()


def cut(image, noise=0.0, unseen=None, scene=SCENE):
    return silhouette(image, Behind(scene, unseen, noise), BOX)


def test_a_shadow_on_the_ground_is_left_out():
    image = person()
    image[78:96, 46:] = SCENE[0, 0] * 0.7
    assert agreement(cut(image)) > 0.95


def test_a_coat_the_colour_of_a_shadow_is_kept():
    assert cut(person(SCENE[0, 0] * 0.7))[15:75, 30:40].all()


def test_a_shirt_the_colour_of_the_wall_leaves_no_hole():
    image = person()
    image[30:50, 28:42] = SCENE[0, 0]
    assert agreement(cut(image)) > 0.95


def test_a_piece_of_a_passer_by_is_left_out():
    image = person()
    image[5:95, 62:] = COAT
    assert agreement(cut(image)) > 0.95


def test_a_noisy_camera_raises_the_threshold():
    noise = np.random.default_rng(0).normal(0, 14, SCENE.shape)
    image = cv2.add(person(), noise, dtype=cv2.CV_8U)
    assert agreement(cut(image, noise=9)) > 0.9 > agreement(cut(image))


def test_someone_who_is_part_of_the_known_scene_is_still_drawn():
    assert agreement(cut(person(), scene=person())) > 0.7


def test_someone_who_has_half_left_their_first_place_is_drawn_whole():
    scene, unseen = SCENE.copy(), np.zeros(SCENE.shape[:2], np.uint8)
    scene[10:90, 24:36], unseen[:, :36] = COAT, 255
    assert agreement(cut(person(), scene=scene, unseen=unseen)) > 0.8
