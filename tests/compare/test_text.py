import pytest

from envbuild.compare.results.evidence import Evidence
from envbuild.compare.results.occasion import Occasion
from envbuild.compare.results.text import TextMatcher
from envbuild.compare.results.words import labelled, read_lines

# Each took a minute, two hours east of Greenwich: from 2024-01-02 03:04:00 and 2026-11-12 13:14:00 local time.
RUNS = tuple(Occasion((start, start + 60, 7200)) for start in (1704157440, 1794482040))


def verdict(a, b, read=read_lines, rounding=1e-6, **kind):
    found = Evidence()
    text = TextMatcher(found, "the output", 1e-4, rounding, runs=RUNS, **kind)
    text.compare(read(a.split("\n")), read(b.split("\n")))
    return "different" if found.partings else "open" if found.doubts or found.clocks else "same"


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("2024-01-02 03:04:05,678 loss 0.5", "2026-11-12 13:14:15,161 loss 0.5"),
        ("Tue Jan  2 03:04:05 2024 start", "Thu Nov 12 13:14:15 2026 start"),
        ("[03:04:59] 01/02/2024 after 0:00:59", "[01:14:01 PM] 12/11/2026 after 0:00:01"),
        ("out/runs/Jan02_03-04-05_vm", "out/runs/Nov12_13-14-15_vm"),
        ("GPUs: 1, driver 31.0.15.2", "GPUs: 2, driver 32.0.15.6"),
        ("eta 4:10:00", "eta 2:05:00"),
        ("CUDA available: False, using 8 threads", "CUDA available: True, using 16 threads"),
        ("epoch 1 took 12.3s (81 it/s)", "epoch 1 took 4.5s (222 it/s)"),
        ("Time 0.12 (0.13) Acc 71.2", "Time 0.02 (0.03) Acc 71.2"),
        ("{'train_runtime': 3.1, 'samples_per_second': 9.5}", "{'train_runtime': 1.2, 'samples_per_second': 24.1}"),
        ("saved to /home/ann/run/last.pt", "saved to /scratch/bob/last.pt"),
        ("torch 1.10.1+cu102 on cuda:0, Tesla V100-SXM2", "torch 2.1.2 on cuda:1, NVIDIA H100 PCIe"),
        ("tensor([0.5000, 1.0000], grad_fn=<AddmmBackward>)", "tensor([0.5000,\n 1.0000], device='cuda:0')"),
        ("[0.5, 2]", "[np.float32(0.5), np.int64(2)]"),
        ("loss 0.1234", "loss 0.1235"),
        ("{'better': True}", "{'better': np.True_}"),
        ("OrderedDict([('top1', 91.25), ('top5', 99.5)])", "OrderedDict({'top1': 91.25, 'top5': 99.5})"),
        ("SGD (\n    lr: 0.1\n)", "SGD (\n    foreach: None\n    lr: 0.1\n    maximize: False\n)"),
        ("01/02 03:04:05 - INFO - acc 0.9", "11/12 13:14:15 - INFO - acc 0.9"),
        ("done in 1m 2s", "done in 0m 12s"),
        ("cat |  9.5 ms | 0.91", "cat | 12.5 ms | 0.91"),
        ("/opt/env/lib/old/torch", "/opt/env/lib/new/torch"),
        ("[1.5, -0.7, 0.9, 1.2e-08]", "[1.5, -0.7, 0.9, -3.0e-08]"),
        ("Net(\n  (old): Linear(2, 3)\n)", "Net(\n  (new): Linear(2, 3)\n)"),
    ],
)
def test_what_is_no_result(a, b):
    assert verdict(a, b) == "same"


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("mean 0.53 min 0.1", "mean 0.54 min 0.1"),
        ("time 0.5 0.931", "time 0.6 0.831"),
        ("time_steps 5", "time_steps 6"),
        ("count 1000000", "count 1000001"),
        ("[[1, 2], [3]]", "[[1], [2, 3]]"),
        ("[307200.0, 0.25, 307200.0, 0.5]", "[307200.0, 0.26, 307200.0, 0.5]"),
        ("acc 0.91 img/s 950", "acc 0.12 img/s 950"),
        ("100%|##| 9/9 [00:01<00:00, 3.1it/s, acc=0.91]", "100%|##| 9/9 [00:02<00:00, 1.1it/s, acc=0.12]"),
        ("loss 0.91: 100%|##| 9/9 [00:01<00:00, 3.1it/s]", "loss 0.12: 100%|##| 9/9 [00:02<00:00, 1.1it/s]"),
        ("peak on 2024-03-01", "peak on 2024-04-09"),
        ("revenue 1700000000", "revenue 2300000000"),
        ("8it [00:00, 412.11it/s, acc=0.41]", "8it [00:00, 41.2it/s, acc=0.91]"),
        ("acc 0.91: : 20it [00:01, 15.2it/s]", "acc 0.41: : 20it [00:01, 11.2it/s]"),
        ("acc 0.91:  40%|#  | 4/10 [00:01<00:02, 3.1it/s]", "acc 0.41:  40%|#  | 4/10 [00:01<00:02, 3.1it/s]"),
        ("OrderedDict([('top1', 91.25)])", "OrderedDict({'top1': 81.25})"),
        ("ORG: Tesla", "ORG: Tesla Motors"),
        ("sys:1: UserWarning: beta\n  accuracy = 0.6", "sys:1: UserWarning: beta\n  accuracy = 0.8"),
        ("-0.5", "0.5"),
        ("loss 0.5", "loss nan"),
        ("lr 1e-05", "lr 2e-05"),
        ("Hello.", "Hello!"),
        ("step 1 loss 0.5", "step 1 loss 0.5\nstep 2 loss 0.4"),
        ("correct 912/1000", "correct 913/1000"),
    ],
)
def test_what_is_a_result(a, b):
    assert verdict(a, b) == "different"


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("accuracy 0.912", "accuracy 0.913"),
        ("nearest /data/cats/1.jpg", "nearest /data/dogs/7.jpg"),
        ("Hello, world.", "Hello , world ."),
        ("[1. 2. ... 9.]", "[1. 2. ... 9.]"),
        ("speed 3", "speed 4"),
        ("10.0.4.17", "10.0.4.21"),
        ("best 6af613b6-569c-5c22-9c37-2ed93f31d3af", "best b04965e6-a9bb-591f-8f8a-1adcb2c8dc39"),
        ("due on March 1, 2024", "due on April 9, 2024"),
        ("due on 2024-01-02", "due on 2024-01-03"),
        ("00:01:30 hello", "00:07:30 hello"),
        ("the goal falls at 95 s", "the goal falls at 310 s"),
        ("0 0.12\n... ...\n999 0.73", "0 0.12\n... ...\n999 0.73"),
        ("next_token=***", "next_token=***"),
        ("loss nan", "loss nan"),
        ("cat", "cat\ndog"),
        ("SGD (\n    maximize: False\n)", "SGD (\n    maximize: True\n)"),
        ("1 Hello, world.", "1 Hello , world ."),
        ("    s += 1\nreturn s * 2", "    s += 1\n    return s * 2"),
        ("one\n\ntwo\nthree", "one\ntwo\n\nthree"),
        ("best: /data/runs/checkpoint-500", "best: /data/runs/checkpoint-1500"),
        ("00:00:00,500 hello", "00:00:02,400 hello"),
        ("https://shop.example/item?***", "https://shop.example/item?***"),
    ],
)
def test_what_one_pair_of_runs_leaves_open(a, b):
    assert verdict(a, b) == "open"


def test_a_failure_that_one_side_logs_is_open():
    assert verdict("", "ERROR failed on 17 of 100 images, skipped", log=True) == "open"
    assert verdict("", "UserWarning: this is deprecated", log=True) == "same"


@pytest.mark.parametrize("b", ["cat dog dog", "cat dog fox"])
def test_a_logged_label_is_open_however_the_lines_align(b):
    logs = ("\n".join(f"INFO predicted {label}" for label in side.split()) for side in ("cat cat dog", b))
    assert verdict(*logs, log=True) == "open"


def test_a_figure_that_one_side_logs_is_open():
    assert verdict("epoch 1\ntest accuracy 0.91", "epoch 1", log=True) == "open"
    assert verdict("epoch 1\nfetched 1.5 MB in 2 parts.", "epoch 1", log=True) == "same"


def test_an_id_in_a_file_keeps_its_zeros():
    assert verdict("id: 0007", "id: 7", file=True) == "open"


def test_any_time_in_a_file_may_be_a_result():
    assert verdict("start_time: 1.2", "start_time: 7.5", file=True) == "open"


def test_a_host_is_no_result_unless_its_name_is_a_word():
    assert Occasion(host="gpu-7").without_host("runs/Dec27_gpu-7 on gpu-71") == "runs/Dec27_HOST on gpu-71"
    assert Occasion(host="tiger").without_host("label: tiger") == "label: tiger"


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("score: 0.5 seed 1", "score: 0.5 seed 2", "same"),
        ("score at epoch 2 is 0.5", "score at epoch 2 is 0.7", "different"),
        ("score: 0.9 (macro), 0.8 (micro)", "score: 0.9 (macro), 0.2 (micro)", "different"),
        ("score:\n a 0.5\n b 0.9", "score:\n a 0.5\n b 0.1", "different"),
        ("91.2% score on 16 images", "12.5% score on 16 images", "different"),
        ("seed 1 score 0.5", "seed 2 score 0.5", "same"),
        ("  score  recall\n\ncat 0.9 0.8", "  score  recall\n\ncat 0.5 0.8", "different"),
        ("score:\n0.5", "score:\n0.7", "different"),
        ("score [[1.5],\n [2.5]]", "score [[1.5],\n [3.5]]", "different"),
    ],
)
def test_a_label_takes_its_whole_value(a, b, expected):
    assert verdict(a, b, lambda lines: labelled(lines, "score")) == expected
