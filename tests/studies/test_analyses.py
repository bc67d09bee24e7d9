import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.transform import Rotation

from mtviewer.cli import main
from mtviewer.errors import Refusal
from mtviewer.files.cohorts import open_cohort
from mtviewer.files.stacked import write_cohort
from mtviewer.render.study.figures import write_study_figures
from mtviewer.shapes.alignment import Aligned
from mtviewer.stats.learners import choose_penalty, fit_linear
from mtviewer.studies.memo import Memo
from mtviewer.studies.shapes.analyses import borrowing
from mtviewer.studies.shapes.analyses.analyses import Analyses
from mtviewer.studies.shapes.analyses.completion import completion_errors, region, spread_landmarks
from mtviewer.studies.shapes.analyses.covariates import learnable
from mtviewer.studies.shapes.analyses.fitted import Fitter
from mtviewer.studies.shapes.analyses.groups import group_difference
from mtviewer.studies.shapes.analyses.report import write_analyses
from mtviewer.studies.shapes.exports import write_results
from mtviewer.studies.shapes.settings import MODELS, QUANTITIES, ShapeSettings
from mtviewer.studies.shapes.source import fit_source
from mtviewer.studies.shapes.study import run_study
from tests.blobs import blobs
from tests.study_cases import bumped, trial_of, with_covariates

SOURCE = with_covariates(blobs(60, 0), 0)
TARGET, TEST = with_covariates(blobs(12, 1, 0.8, "t"), 1), with_covariates(blobs(60, 2, 0.8, "u"), 2)


def analyse(source=SOURCE, target=TARGET, test=TEST, **settings):
    return Analyses(run_study(source, target, test, ShapeSettings(**{"modes": 15, "blend": 0.8} | settings)))


@cache
def usual():
    return analyse()


def with_vertices(cohort, row, vertices):
    changed = cohort.vertices.copy()
    changed[row] = vertices
    return replace(cohort, vertices=changed)


@pytest.mark.parametrize("space", ["lie-bodies", "vertices"])
def test_learning_curves_are_the_errors_of_studies_with_fewer_or_more_subjects(space):
    analyses = analyse(space=space)
    curves, rng = analyses.learning_curves(), np.random.default_rng(5)
    assert curves.sizes[: curves.own].tolist() == [2, 5, 10, 12] and curves.sizes[curves.own] == 20
    smaller = [analyse(target=TARGET.take(rng.permutation(12)[:5]), space=space).study for _ in range(8)]
    for name in MODELS:
        for quantity in QUANTITIES:
            errors = analyses.learning_curves(quantity).errors
            assert errors[name][3] == pytest.approx(
                analyses.study.errors["main", name].mean(quantity), rel=1e-5
            )
            assert errors[name][1] == pytest.approx(
                np.mean([s.errors["main", name].mean(quantity) for s in smaller]), rel=0.15
            )
    larger = analyse(target=with_covariates(blobs(20, 7, 0.8, "v"), 7), space=space).study
    assert curves.errors["target"][4] == pytest.approx(larger.errors["main", "target"].mean("msge"), rel=0.25)


def test_large_meshes_take_fewer_draws_for_much_the_same_curves(monkeypatch):
    expected = usual().learning_curves()
    monkeypatch.setattr(borrowing, "_DRAW_NUMBERS", 0)
    monkeypatch.setattr(borrowing, "_SCORED_NUMBERS", 0)
    curves = analyse(test=with_covariates(blobs(160, 2, 0.8, "u"), 2)).learning_curves()
    assert (curves.draws, curves.scored) == (3, 48)
    assert curves.errors["target"][:5] == pytest.approx(expected.errors["target"][:5], rel=0.35)


def test_the_sentence_gives_the_equivalent_number_or_a_lower_bound():
    curves = usual().learning_curves()
    few, whole = curves.equivalent(10), curves.equivalent()
    assert few.reached and 10 < few.subjects <= whole.subjects
    assert curves.sentence() == f"Fused with 10 subjects is as good as Target only with {few.subjects}."
    assert "with more than 13: a lower bound" in analyse(test=TEST.take([0, 1])).learning_curves().sentence()


def test_nothing_that_is_held_out_helps_to_explain_itself():
    """A subject with a feature of its own is missed by every model that has not seen it."""
    odd = with_vertices(TARGET, 3, bumped(TARGET, 40, 6, 8)[0].vertices[3])
    analyses = analyse(target=odd, test=None)
    held = next(fold.held for fold in analyses.study.trial.folds if 3 in fold.held)
    by_hand = analyse(target=odd.take(np.delete(range(12), held)), test=odd.take(held))
    for name, errors in analyses.fitted_errors().items():
        assert errors[held] == pytest.approx(by_hand.fitted_errors()[name], rel=0.01)
    left = analyses.quality().curves["target"].generalisation[-1]
    assert left == pytest.approx(analyses.study.errors["main", "target"].mean("msge"), rel=0.25)
    assert analyses.learning_curves().errors["target"][-2] > left
    used = analyses.study.trial.target.used
    assert completion_errors(analyses.study, 3, analyses.complete_subject(3, used))[0].max() > 2


def test_a_covariate_is_not_learned_from_the_copies_of_held_out_subjects():
    source = SOURCE.take(range(30))
    analyses = analyse(source, source.take(range(10)), None, modes=29)
    luck = analyses.covariate("luck")
    changed = replace(source, covariates={"luck": source.covariates["luck"] + 50 * (np.arange(30) == 4)})
    again = analyse(changed, changed.take(range(10)), None, modes=29).covariate("luck")
    assert again.predicted["source"][4] == pytest.approx(luck.predicted["source"][4], abs=1e-4)
    assert abs(again.predicted["source"][5] - luck.predicted["source"][5]) > 0.1


def test_generalisation_ends_near_the_studys_own_errors():
    for name, curves in usual().quality().curves.items():
        assert curves.generalisation[-1] == pytest.approx(
            usual().study.errors["main", name].mean("msge"), rel=0.1
        )
        assert (np.diff(curves.generalisation) <= 0).all() and 0.8 < curves.compactness[-1] <= 1


def test_an_odd_subject_of_any_cohort_is_listed_first():
    cohorts = [
        with_vertices(each, 5, bumped(each, 30, 6, 9)[0].vertices[5]) for each in (SOURCE, TARGET, TEST)
    ]
    analyses = analyse(*cohorts)
    outliers = analyses.outliers()
    assert {each.name for each in outliers.ranking[:3]} == {"s6", "t6", "u6"}
    assert all(each.flagged for each in outliers.ranking[:3]) and len(outliers.flagged) <= 5
    assert analyses.scores("source").plane((0, 2))["source"].std(axis=0, ddof=1) == pytest.approx(
        [1, 1], rel=1e-3
    )


def test_the_maps_of_a_known_change():
    grown = group_difference(trial_of(SOURCE, replace(SOURCE, vertices=1.1 * SOURCE.vertices[::-1])))
    assert grown.maps["scale"] == pytest.approx(np.log(1.1), abs=2e-3)
    assert max(grown.maps["rotation"].max(), grown.maps["shear"].max()) < 5e-3
    assert (
        grown.p_values["scale"].max() <= 0.05
        and min(grown.p_values[part].min() for part in ("rotation", "shear")) > 0.9
    )
    flat = replace(SOURCE, vertices=SOURCE.vertices * [1, 1, 0] + [0, 0, 1e-9])
    stretched = group_difference(
        trial_of(flat.take([0]), replace(flat, vertices=flat.vertices * [1.2, 1, 1]).take([0]))
    )
    assert np.median(stretched.maps["shear"]) == pytest.approx(np.log(1.2), rel=1e-3)
    assert np.median(stretched.maps["scale"]) == pytest.approx(np.log(1.2) / 2, rel=1e-3)


def test_a_planted_bump_is_found_where_it_was_planted():
    target, where = bumped(blobs(20, 3, vertices=300), 120, 4.0, 0.8)
    found = group_difference(trial_of(blobs(40, 4, vertices=300), target)).test.significant.any(axis=0)
    assert found[where].mean() > 0.4 and found[~where].sum() <= 2


def test_a_subject_can_be_fitted_before_the_study_has_scored_it():
    study = usual().study
    early, late = (Fitter(each, study.models).reconstruct(0) for each in (replace(study, errors={}), study))
    assert early["fused"].vertices == pytest.approx(late["fused"].vertices, abs=1e-3)


def test_random_splits_seldom_differ_even_with_repeated_meshes_of_each_person():
    people, counts = blobs(20, 6, vertices=30), {"person": 0, "none": 0}
    noise = np.random.default_rng(0).normal(0, 0.01, (80, 30, 3))
    cohort = people.take(np.repeat(range(20), 4))
    cohort = replace(
        cohort, vertices=cohort.vertices + noise, covariates={"person": np.repeat(np.arange(20.0), 4)}
    )
    for seed in range(30):
        chosen = np.isin(cohort.covariates["person"], np.random.default_rng(seed).permutation(20)[:6])
        halves = cohort.take(np.flatnonzero(~chosen)), cohort.take(np.flatnonzero(chosen))
        for group in counts:
            counts[group] += group_difference(trial_of(*halves, group), 99, seed).significant_triangles > 0
    assert counts["person"] <= 5 and counts["none"] >= 20


def test_permutations_do_not_visit_the_meshes_again(monkeypatch):
    trial, visits, vertices = trial_of(SOURCE, TARGET), [], Aligned.vertices
    trial.target.mean  # noqa: B018
    monkeypatch.setattr(
        Aligned, "vertices", lambda self, rows: visits.append(found := vertices(self, rows)) or found
    )
    group_difference(trial, 1000)
    assert sum(map(len, visits)) <= 2 * (len(SOURCE) + len(TARGET))


def test_a_transported_regression_is_the_regression_of_the_transported_data():
    analyses = usual()
    study, width = analyses.study, analyses.covariate("WIDTH")
    source, moved, trial = study.models["source"], study.models["transported"], study.trial
    tangents = source.tangents_of(trial.source_subjects.vertices(slice(None)), trial.source_subjects.mean)
    scores = source.pca.scores(tangents).astype(float)
    carried = source.space.manifold.transport(
        source.pca.mean, moved.pca.mean, source.pca.tangents(scores)
    ).astype(float)
    answers = SOURCE.covariates["width"]
    direct = fit_linear("linear", moved.pca.mean, carried, answers, choose_penalty("linear", scores, answers))
    test = trial.test.vertices(slice(None))
    assert width.predicted["transported"] == pytest.approx(
        direct.predict(moved.tangents_of(test, trial.test.mean)), abs=0.01
    )
    for method, predicted in width.predicted.items():
        assert width.predict(test, method) == pytest.approx(predicted, abs=0.01)
    figures = width.figures()
    assert figures["transported"]["rmse"] < 0.6 * min(figures["source"]["rmse"], figures["guess"]["rmse"])
    assert width.sentence.startswith("Transport helps")


def test_reshaping_changes_the_subject_as_the_covariate_did():
    width = usual().covariate("width")
    before = usual().study.trial.source_subjects.vertices(slice(2, 3))[0]
    assert width.reshaped("source", 2, 0.0) == pytest.approx(before, abs=1e-3)
    growth = width.reshaped("source", 2, 2.0).std(axis=0) / before.std(axis=0)
    assert growth == pytest.approx(np.exp([0.16, 0, 0.16]), abs=0.05)


def test_classes_missing_values_and_what_cannot_be_learned():
    kinds = np.where(np.arange(60) % 7 == 0, "", SOURCE.covariates["kind"])
    extra = {
        "kind": kinds,
        "flag": (kinds == "wide") * 1.0,
        "site": np.full(60, "a"),
        "id": np.array(SOURCE.names),
    }
    shouted = {"Kind": np.char.upper(TEST.covariates["kind"])}
    analyses = analyse(replace(SOURCE, covariates=extra), test=replace(TEST, covariates=shouted))
    assert learnable(analyses.study.trial) == ["kind", "flag"]
    assert analyses.covariate("kind").figures()["transported"]["accuracy"] > 0.8
    assert (
        analyses.covariate("flag").classes == ("0", "1")
        and "cannot be checked" in analyses.covariate("flag").sentence
    )
    with pytest.raises(Refusal, match="These can: kind and flag"):
        analyses.covariate("site")


def test_samples_have_the_models_variances_and_repeat():
    model, samples = (
        analyse(space="vertices").study.models["blended"],
        analyse(space="vertices").samples("blended", 2000),
    )
    scores = model.pca.scores(model.tangents_of(samples.vertices, model.typical))
    assert scores.var(axis=0) == pytest.approx(model.pca.variances, rel=0.15)
    assert usual().samples(count=3).vertices == pytest.approx(usual().samples(count=9).vertices[:3], abs=1e-4)
    assert np.abs(usual().samples(count=3, seed=1).vertices - usual().samples(count=3).vertices).max() > 0.1


def test_the_fit_comes_as_near_as_a_general_optimiser():
    study, fitted = usual().study, usual().fitted_errors()
    model, truth = study.models["transported"], study.trial.test.vertices(slice(0, 1))[0].astype(float)

    def distance(scores):
        mesh = model.meshes(model.pca.tangents(scores[None]))[0].astype(float)
        return np.linalg.norm(Rotation.align_vectors(truth, mesh)[0].apply(mesh) - truth, axis=1).mean()

    best = minimize(distance, np.zeros(15), method="BFGS", options={"eps": 1e-3, "maxiter": 60}).fun
    assert fitted["transported"][0] == pytest.approx(best, rel=0.03)
    for name, found in Fitter(study, study.models).reconstruct(0).items():
        assert found.errors.mean("vertex_error") == pytest.approx(fitted[name][0], rel=1e-3)
        assert (fitted[name] <= study.errors["main", name].by_subject["vertex_error"] * 1.001).all()


def test_completion_needs_no_pose_and_knows_how_far_off_it_is():
    analyses, squares = usual(), []
    study, reference = analyses.study, analyses.study.trial.source.lie.reference
    used = study.trial.test.used
    half, marks = region(reference, used, 0, 0.55), spread_landmarks(reference, used, 8)
    for subject in range(20):
        found = analyses.complete_subject(subject, marks)
        errors, hidden = completion_errors(study, subject, found)
        mean = np.linalg.norm(
            study.models["fused"].mean_mesh - study.trial.test.vertices([subject])[0], axis=1
        )
        squares.append([np.square(each[hidden]).mean() for each in (errors, found.uncertainty, mean)])
    true, expected, without = np.sqrt(np.mean(squares, axis=0))
    assert true < 0.6 * without and 0.8 < true / expected < 1.25
    positions, turn = study.trial.test.vertices([0])[0][half], Rotation.from_rotvec([2.0, 1.0, 0.5])
    here, there = analyses.complete(half, positions), analyses.complete(half, turn.apply(positions) + 1000)
    assert there.vertices == pytest.approx(turn.apply(here.vertices) + 1000, abs=0.01)
    assert here.uncertainty[-1] > 2 * here.uncertainty[half].mean()


@pytest.mark.parametrize(
    ("observed", "positions", "words"),
    [
        ([0, 1, 1], np.eye(3), "2 landmarks cannot fix a pose"),
        ([0, 1, 900], np.eye(3), "vertex 900"),
        ([0, 1, 2], np.eye(3)[:2], "a finite position"),
        ([0, 1, 2], np.outer([0, 1, 2], [1, 1, 1]), "in a line"),
    ],
)
def test_completion_refuses_what_cannot_place_a_shape(observed, positions, words):
    with pytest.raises(Refusal, match=words):
        usual().complete(observed, positions)


def test_another_blend_redoes_only_what_depends_on_it():
    studies, memo = Memo(), Memo()
    first, second = (
        Analyses(run_study(SOURCE, TARGET, TEST, ShapeSettings(15, blend), memo=studies), memo)
        for blend in (0.2, 0.9)
    )
    before, difference = first.fitted_errors(), first.group_difference()
    after = second.fitted_errors()
    assert after["fused"] is before["fused"] and second.group_difference() is difference
    assert after["blended"].mean() != before["blended"].mean()


def unused_vertex(cohort):
    return replace(cohort, vertices=np.pad(cohort.vertices, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan))


def two_parts(cohort):
    vertices = np.concatenate([cohort.vertices, cohort.vertices[::-1] + np.array([30, 0, 0])], axis=1)
    return replace(cohort, vertices=vertices, faces=np.concatenate([cohort.faces, cohort.faces + 90]))


SAME = SOURCE.take([0] * 12)
ODD = {
    "cross-validation": lambda: analyse(test=None, blend=None),
    "vertex space": lambda: analyse(test=None, space="vertices", align="none"),
    "model file": lambda: analyse(fit_source(SOURCE, 15)[0]),
    "similarity": lambda: analyse(align="similarity", weighting="uniform"),
    "one of each": lambda: analyse(SOURCE.take([0]), TARGET.take([0]), TEST.take([0])),
    "two and two": lambda: analyse(SOURCE.take([0, 1]), TARGET.take([0, 1]), None),
    "identical meshes": lambda: analyse(SAME, SAME, None),
    "the source as target": lambda: analyse(TARGET, TARGET, None),
    "an unused vertex": lambda: analyse(*map(unused_vertex, (SOURCE, TARGET, TEST))),
    "two parts": lambda: analyse(*map(two_parts, (SOURCE, TARGET, TEST))),
    "metres": lambda: analyse(
        *(replace(each, vertices=each.vertices * 1e-6) for each in (SOURCE, TARGET, TEST))
    ),
}


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize("case", ODD)
def test_odd_cohorts_give_finite_numbers_and_pictures(case, tmp_path, monkeypatch):
    analyses = ODD[case]()
    write_results(analyses.study, tmp_path, "mm")
    findings = write_analyses(analyses, tmp_path, "mm")
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert all(
        0 <= each["fitted_vertex_error"] <= 1.001 * each["vertex_error"] + 1e-5
        for each in summary["models"].values()
    )
    assert "nan" not in " ".join(findings)
    significant = summary["group_difference"]["significant_triangles"]
    if case == "model file":
        assert significant is None and sum("model file" in each.lower() for each in findings) == 2
    else:
        assert (significant == 0) == (len(analyses.study.trial.source_subjects) < 20)
    found = analyses.complete_subject(0, np.array([0, 30, 60, 89]))
    assert np.isfinite(
        [found.vertices[:90].sum(), found.uncertainty.sum(), analyses.samples(count=2).vertices.sum()]
    ).all()
    if case in ("one of each", "identical meshes", "vertex space"):
        monkeypatch.setattr("mtviewer.render.album.save_scene", lambda *_: None)
        write_study_figures(analyses, tmp_path)
        assert (tmp_path / "quality.png").stat().st_size > 5000


def test_the_command_adds_the_fixed_keys_only_when_asked(tmp_path, capsys):
    words = ["shapes", "--modes", "15", "--blend", "0.8", "--no-figures", "--out", str(tmp_path / "out")]
    for role, cohort in [("source", SOURCE), ("target", TARGET), ("test", TEST)]:
        write_cohort(tmp_path / f"{role}.npz", cohort)
        words += [f"--{role}", str(tmp_path / f"{role}.npz")]
    assert not main(words)
    assert "equivalent_subjects" not in json.loads((tmp_path / "out/summary.json").read_text())
    assert not main([*words, "--study", "--samples", "7", "--model", "target"])
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["equivalent_subjects"] == usual().learning_curves().equivalent().subjects
    assert (
        summary["group_difference"]["significant_triangles"]
        == usual().group_difference().significant_triangles
    )
    for name, errors in usual().fitted_errors().items():
        assert summary["models"][name]["fitted_vertex_error"] == pytest.approx(errors.mean())
    assert "Fused with 10 subjects is as good as Target only with" in capsys.readouterr().out
    assert len(open_cohort(tmp_path / "out/target_samples.npz")) == 7
    with pytest.raises(SystemExit, match="2"):
        main([*words, "--samples", "0"])
