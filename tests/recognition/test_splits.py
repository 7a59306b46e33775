import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from eigenfaces.recognition.splits import photo_folds, several_each

people_lists = st.lists(st.integers(0, 8), min_size=1, max_size=60).map(np.sort)


@given(people_lists, st.integers(2, 7), st.none() | st.integers(0, 9))
def test_folds_test_each_photo_once_and_keep_everyone_known(people, count, seed):
    folds = list(photo_folds(people, count, seed))
    tested = np.sort(np.concatenate([fold.test for fold in folds]))
    assert tested.tolist() == np.flatnonzero(np.bincount(people)[people] > 1).tolist()
    for train, test in folds:
        assert sorted([*train, *test]) == list(range(len(people)))
        assert set(people[train]) == set(people)


def test_a_sample_has_several_photos_of_each_of_its_people():
    people = np.repeat(np.arange(1000), 20)
    sample = people[several_each(people, 600)]
    assert len(sample) == 600
    assert set(np.unique(sample, return_counts=True)[1]) == {6}
