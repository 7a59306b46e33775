import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigenfaces.arrays import unit_length
from eigenfaces.recognition.clustering import LEFT_OUT, cluster_codes

WEB, STUDIO = (0, 0.12), (0.03, 0.3)  # the cosine of two strangers, and of one person's photos


def collection(sizes, cosines, seed=0):
    """Codes that are the sum of a studio, a person and noise, and each one's person."""
    (strangers, same), random = cosines, np.random.default_rng(seed)
    people = np.repeat(np.arange(len(sizes)), sizes)
    studio, persons, noise = (
        unit_length(random.normal(size=(count, 6000))) for count in (1, len(sizes), len(people))
    )
    shares = np.sqrt([strangers, same - strangers, 1 - same])
    return unit_length(shares[0] * studio + shares[1] * persons[people] + shares[2] * noise), people


def grouped(codes):
    return cluster_codes(codes, np.arange(len(codes))).tolist()


@pytest.mark.parametrize("cosines", [WEB, STUDIO])
@pytest.mark.parametrize(
    "sizes", [[20], [12, 9], [8] * 15, [10, 6] + [1] * 25, [1] * 25, [1, 1], [1]]
)
def test_one_rule_finds_the_people_and_leaves_out_passers_by(sizes, cosines):
    codes, people = collection(sizes, cosines)
    assert grouped(codes) == [person if sizes[person] > 1 else LEFT_OUT for person in people]


def test_a_studio_and_the_web_in_one_collection():
    (web, few), (studio, more) = collection([9, 8], WEB), collection([7, 6, 5], STUDIO, seed=1)
    assert grouped(np.vstack([web, studio])) == [*few, *(more + 2)]


def test_copies_neither_split_a_person_nor_join_strangers():
    codes, people = collection([8, 7] + [1] * 12, WEB)
    assert grouped(np.repeat(codes, 4, axis=0)) == np.repeat(people, 4).tolist()


@given(st.lists(st.integers(0, 9), min_size=12, max_size=12))
def test_two_faces_of_one_photo_never_share_a_group(photos):
    codes, _ = collection([8, 4], (0.03, 0.9))
    labels = cluster_codes(codes, np.array(photos)).tolist()
    places = [place for place in zip(labels, photos, strict=True) if place[0] != LEFT_OUT]
    assert len(set(places)) == len(places)
