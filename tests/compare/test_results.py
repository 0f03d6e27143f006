"""The scripts of scripts/moves.py, run in real images, and decided by their results."""

import pytest

from tests.compare.driven import by_results

pytestmark = pytest.mark.engine

SAME = ("same", None, "")
# The verdict, the kind of the first difference, and words of the summary.
EXPECTED = {
    "unchanged_training": ("same", None, "1 file, 30 calls, 30 steps"),
    "other_rate": ("different", "update", "lr is 2.1e-05 in B and 2e-05 in A"),
    "other_beta": ("different", "update", "betas is (0.9, 0.99) in B"),
    "no_step": ("different", "update", "never in B"),
    "one_step_fewer": ("different", "update", "29 steps in B and 30 in A"),
    "frozen_layer": ("different", "update", "parameter 2"),
    "hidden_decay": ("different", "update", "Descent"),
    "late_schedule": ("different", "update", "at step 27"),
    "update_by_hand": ("different", "update", "without an optimizer"),
    "parameters_in_another_order": SAME,
    "bias_with_no_gradient": SAME,
    "running_statistics": ("different", "update", "middle.running_mean"),
    "postprocessing": ("different", "result", ""),
    "accuracy_by_one_digit": ("different", "result", "0.92 in B and 0.91 in A"),
    "other_label": ("different", "result", "dog"),
    "logged_result": ("different", "result", "the log"),
    "logged_label": ("different", "result", "dog"),
    "lines_in_another_order": ("different", "result", ""),
    "steady_value_called_time": ("different", "result", "predicted time"),
    "times_paths_and_bars": SAME,
    "rounding_in_print": SAME,
    "late_call": ("different", "inputs", "call 38"),
    "small_column_of_a_large_output": ("different", "output", "call 5"),
    "child_process": ("different", "inputs", "call 2"),
    "second_rank": ("different", "inputs", "on rank 1"),
    "ranks_write_in_another_order": ("inconclusive", None, "log.jsonl has another order"),
    "no_modules": ("different", "result", ""),
    "no_modules_unchanged": ("same", None, "6 numbers"),
    "middle_of_a_printed_tensor": ("different", "output", "a printed tensor"),
    "nothing_to_see": ("inconclusive", None, "nothing to compare"),
    "silent_method": ("inconclusive", None, "Model.predict()"),
    "saved_tensor": ("different", "result", "in out.pt, values"),
    "saved_json": ("different", "result", "scores.f1"),
    "saved_table": SAME,
    "saved_object": ("different", "result", "dog"),
    "saved_in_an_unknown_format": ("inconclusive", None, "cannot be read"),
    "saved_on_one_side": ("different", "result", "only A writes out.pt"),
    "renamed_in_a_checkpoint": SAME,
    "renamed_and_reordered": SAME,
    "other_cache_layout": SAME,
    "swapped_outputs": ("inconclusive", None, "another place"),
    "other_batches": SAME,
    "slight_noise": SAME,
    "change_above_the_noise": ("different", "inputs", ""),
    "sampled_result": ("inconclusive", None, "two runs of B differ"),
    "half_precision_in_b": ("different", "precision", "B computes in float16 and A in float32"),
    "drawn_and_postprocessed": ("different", "weights", ""),
    "drawn_and_printed": ("different", "weights", ""),
    "named_among_others": ("different", "result", "seed"),
    "functional_descent_without_steps": ("different", "update", "step 1 of code without an optimizer"),
    "descent_in_place_in_b": SAME,
    "own_gradients_for_an_optimizer": SAME,
    "accumulated_in_b": SAME,
    "rare_token_not_trained": ("different", "update", "step 9"),
    "untrained_checkpoint": ("inconclusive", None, "far more than any call or step"),
    "average_not_updated": ("inconclusive", None, "which no step explains"),
    "parameter_split_in_two": SAME,
    "shifted_in_half_precision": ("inconclusive", None, "shifted one way"),
    "rounded_in_half_precision": SAME,
    "shifted_within_the_noise": ("inconclusive", None, "to one side"),
    "steady_beside_noise_in_a_file": ("different", "result", "mean"),
    "swapped_beside_a_counter": ("inconclusive", None, "another place"),
    "indices_as_floats": ("different", "result", "ids.pt"),
    "other_saved_arguments": SAME,
    "whole_model_with_another_axis": ("inconclusive", None, "middle.dim is 1 in B and 0 in A"),
    "resumed_at_another_rate": ("inconclusive", None, "lr is 1.1 in B"),
    "large_ids": ("different", "result", "ids.pt"),
    "norm_after_a_bias": SAME,
    "untrained_norm_after_a_bias": ("different", "result", "middle.1.weight"),
    "step_becomes_a_tensor": SAME,
    "other_scalar_on_the_board": ("different", "result", "step 7, accuracy: 0.5"),
    "other_time_on_the_board": SAME,
    "frozen_under_a_small_gate": ("inconclusive", None, "on one side only"),
    "setting_lost": ("inconclusive", None, "temperature on one side only"),
    "setting_renamed_and_added": SAME,
    "own_arguments": ("inconclusive", None, "model_args.json"),
    "space_in_a_vocabulary": ("inconclusive", None, "tokens[1]"),
    "other_best_link": ("different", "result", "checkpoint-201000"),
    "saved_in_another_dtype": ("inconclusive", None, "float64 in B"),
    "copy_of_the_weights_lost": ("inconclusive", None, "only in A"),
    "resumed_on_another_schedule": ("inconclusive", None, "initial_lr is 1.1 in B"),
    "other_safetensors_metadata": ("inconclusive", None, "alpha is 8 in B and 32 in A"),
}
TORCHSCRIPT = {
    "scripted_with_another_constant": ("different", "result", "mean"),
    "frozen_with_another_constant": ("different", "result", "constant"),
    "frozen_unchanged": SAME,
    "scripted_with_another_size": ("inconclusive", None, "(operators)"),
    "scripted_with_other_labels": ("different", "result", "labels.txt"),
}
# Other rounding moves the bias before the norm, which excuses its mean.
ACROSS_RELEASES = EXPECTED | {"running_statistics": ("different", "update", "middle.running_var")}
NEED_A_SECOND_RUN = {"slight_noise", "sampled_result", "steady_value_called_time", "shifted_within_the_noise"}
DEMO = ("torch1.10-cu102",) * 2
MOVES = {
    DEMO: EXPECTED | TORCHSCRIPT,
    ("torch1.0-cu90", "torch1.10-cu102"): ACROSS_RELEASES,
    ("torch1.10-cu102", "torch2.16-cu132"): ACROSS_RELEASES,
}


@pytest.fixture(scope="module")
def decided(driven):
    def decide(name, move=DEMO, **options):
        return by_results(driven(move, "moves", MOVES[move]) / f"moves.{name}", **options)

    return decide


@pytest.mark.parametrize(
    ("move", "name"),
    [
        pytest.param(move, name, marks=[] if move == DEMO else [pytest.mark.slow], id="-".join([*move, name]))
        for move in MOVES
        for name in MOVES[move]
    ],
)
def test_verdict(decided, move, name):
    comparison = decided(name, move)
    verdict, kind, words = MOVES[move][name]
    kinds = [difference.kind for difference in comparison.differences[:1]] or [None]
    assert (comparison.verdict, *kinds) == (verdict, kind), comparison.summary
    assert words in comparison.summary


@pytest.mark.parametrize("name", sorted(EXPECTED.keys() - NEED_A_SECOND_RUN))
def test_two_recordings_give_the_same_verdict(decided, name):
    comparison = decided(name, offline=True)
    assert comparison.verdict == EXPECTED[name][0], comparison.summary


def test_noise_and_structure_are_notes(decided):
    assert "that is the floor" in " ".join(decided("slight_noise").notes)
    assert "only B has Sequential.new" in " ".join(decided("renamed_and_reordered").notes)


def test_same_says_what_noise_and_rounding_may_hide(decided):
    assert "no larger than the noise" in " ".join(decided("slight_noise").coverage.unseen)
    assert "the rounding of float16" in " ".join(decided("rounded_in_half_precision").coverage.unseen)
    assert "the last gradients" in " ".join(decided("descent_in_place_in_b").coverage.unseen)


def test_the_coverage_counts_processes_and_ranks(decided):
    coverage = decided("second_rank").coverage
    assert (coverage.processes, coverage.ranks, coverage.calls) == (2, (0, 1), 2)


def test_named_results_alone_decide(decided):
    assert decided("named_among_others", results=["loss"]).verdict == "same"
    assert decided("named_among_others", results=["loss", "seed"]).verdict == "different"
    assert decided("named_among_others", results=["absent"]).verdict == "inconclusive"
    assert decided("saved_tensor", results=["*.pt"]).verdict == "different"


def test_a_random_start_excuses_no_postprocessing(decided):
    assert decided("drawn_and_printed", random_start=True).verdict == "same"
    assert decided("drawn_and_postprocessed", random_start=True).verdict == "inconclusive"
