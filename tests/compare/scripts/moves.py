"""Scripts whose results, updates or structure change in a move. Each function's argument is true on side B."""

# ruff: noqa: B905

import collections
import json
import logging
import multiprocessing
import os
import pickle
import random
import struct
import sys
import time
import warnings

import torch
from cases import Apply, data, loaded, net
from torch import nn


def fit(optimizer_for, steps=30, after_step=lambda step: None, model=None):
    model = model or net()
    optimizer = optimizer_for(model.parameters())
    x, y = data(4, 6), data(4, 3, seed=5)
    for step in range(steps):
        optimizer.zero_grad()
        (model(x) - y).pow(2).mean().backward()
        optimizer.step()
        after_step(step)
    return model


def adam(**settings):
    return lambda parameters: torch.optim.Adam(parameters, **dict({"lr": 2e-5}, **settings))


class Descent(torch.optim.Optimizer):
    """Its settings are hidden from param_groups."""

    def __init__(self, parameters, rate, decay=0.0):
        super().__init__(parameters, {})
        self.rate, self.decay = rate, decay

    def step(self):
        for parameter in self.param_groups[0]["params"]:
            parameter.data.mul_(1 - self.rate * self.decay).sub_(self.rate * parameter.grad.data.sign())


def scores():
    return net()(data(4, 6)).detach()


def unchanged_training(b):
    torch.save(fit(adam()).state_dict(), "last.pt")


def other_rate(b):
    fit(adam(lr=2.1e-5 if b else 2e-5))


def other_beta(b):
    fit(adam(betas=(0.9, 0.99 if b else 0.999)))


def no_step(b):
    model = net()
    optimizer = adam()(model.parameters())
    for _ in range(3):
        model(data(4, 6)).sum().backward()
        b or optimizer.step()


def one_step_fewer(b):
    fit(adam(), steps=30 - b)


def frozen_layer(b):
    model = net()
    model.first.bias.requires_grad = not b
    fit(lambda parameters: adam()([each for each in parameters if each.requires_grad]), model=model)


def hidden_decay(b):
    fit(lambda parameters: Descent(parameters, 2e-5, 0.1 * b))


def late_schedule(b):
    made = []

    def lower(step):
        made[0].param_groups[0]["lr"] /= 2 if b and step == 25 else 1

    fit(lambda parameters: made.append(adam()(parameters)) or made[0], after_step=lower)


def update_by_hand(b):
    weight = data(6, 3).requires_grad_()
    for _ in range(3):
        data(4, 6).mm(weight).sum().backward()
        weight.data -= (2e-5 if b else 1e-5) * weight.grad.data


def parameters_in_another_order(b):
    fit(lambda parameters: adam()(list(parameters)[:: -1 if b else 1]))


def bias_with_no_gradient(b):
    scale = Apply(lambda _, x: x * 3 / 3 if b else x)
    model = fit(adam(lr=1e-3), steps=3, model=net(nn.Sequential(scale, Apply(lambda _, x: x - x.mean(0)))))
    torch.save(model.state_dict(), "last.pt")


def running_statistics(b):
    fit(adam(), model=net(nn.BatchNorm1d(8, momentum=0.2 if b else 0.1)))


def postprocessing(b):
    print(scores().max(1 - b)[1].tolist())


def accuracy_by_one_digit(b):
    print(f"accuracy {0.91 + b / 100:.2f}", scores().shape)


def other_label(b):
    print(scores().shape, "dog" if b else "cat")


def logged_result(b):
    logging.warning("score %.4f", float(scores().sum()) + b)


def logged_label(b):
    logging.error("best class: %s of %d", "dog" if b else "cat", len(scores()))


def lines_in_another_order(b):
    scores()
    print(*["cat", "dog"][:: -1 if b else 1], sep="\n")


def steady_value_called_time(b):
    print(f"predicted time: {float(scores().sum()) + b:.5f} s")


def times_paths_and_bars(b):
    start = time.time()
    print(time.ctime(start + b), time.strftime("%Y-%m-%d %H:%M:%S"), "pid", os.getpid(), os.getcwd())
    print(f"loss {float(scores().sum()):.4f} took {time.time() - start:.6f}s, {random.SystemRandom().random()} it/s")
    print(f"\r 50%|#####     | 1/2 [00:0{b:d}<00:01, 3.{b:d}it/s]", file=sys.stderr)
    print("torch", torch.__version__, "on", "cuda:0" if b else "cpu")
    b and warnings.warn("this will go in 3 releases\nuse another", stacklevel=1)


def rounding_in_print(b):
    print((scores() * (1 + 1e-6 * b)).tolist())


def late_call(b):
    model = net()
    for call in range(40):
        model(data(4, 6) * (1 + (b and call == 37)))


def small_column_of_a_large_output(b):
    boxes = torch.cat([torch.full((300, 4), 3e5), data(300, 1) * 0.01 * (1 + 0.1 * b)], 1)
    model = Apply(lambda _, late: boxes if late else boxes[:1, :1])
    for call in range(5):
        model(call == 4)


def child_process(b):
    scores()
    child = multiprocessing.get_context("fork").Process(target=lambda: net()(data(4, 6) + b))
    child.start()
    child.join()


def second_rank(b):
    for rank in range(2):
        if not os.fork():
            os.environ["RANK"] = str(rank)
            net()(data(4, 6) + b * rank)
            os._exit(0)
        os.wait()


def ranks_write_in_another_order(b):
    for rank in [0, 1][:: -1 if b else 1]:
        if not os.fork():
            os.environ["RANK"] = str(rank)
            with open("log.jsonl", "a") as file:
                print(json.dumps({"rank": rank, "loss": float(scores()[rank, 0]), "dt": time.time() % 1}), file=file)
            os._exit(0)
        os.wait()


def no_modules(b):
    print(data(2, 3).softmax(1 - b).tolist())


def no_modules_unchanged(b):
    print(data(2, 3).softmax(1).tolist())


def middle_of_a_printed_tensor(b):
    values = data(2000)
    values[1000] += b
    print(values)


def nothing_to_see(b):
    print("done")


def silent_method(b):
    class Model(nn.Sequential):
        def predict(self, x):
            return self[0](x).softmax(1 - b)

    loaded(Model(nn.Linear(6, 3))).predict(data(4, 6))


def saved_tensor(b):
    values = data(200, 200)
    values[77, 3] += 0.01 * b
    torch.save({"epoch": 3, "values": values}, "out.pt")


def saved_json(b):
    with open("out.json", "w") as file:
        json.dump({"train_runtime": random.SystemRandom().random(), "scores": {"f1": 0.5 + b / 100}}, file)


def saved_table(b):
    with open("out.csv", "w") as file:
        file.write(f"step,time,loss\n1,{random.SystemRandom().random()},{0.123456 * (1 + 1e-6 * b)}\n")


def saved_object(b):
    with open("out.pkl", "wb") as file:
        pickle.dump(Apply(None) and collections.UserDict(label="dog" if b else "cat"), file)


def saved_in_an_unknown_format(b):
    with open("out.png", "wb") as file:
        file.write(bytes([0, b]))


def saved_on_one_side(b):
    b or torch.save(scores(), "out.pt")
    b and scores()


def renamed_in_a_checkpoint(b):
    torch.save({("model." if b else "") + name: value for name, value in net().state_dict().items()}, "last.pt")


def renamed_and_reordered(b):
    models = [
        loaded(nn.Sequential(collections.OrderedDict([("new" if b else "old", nn.Linear(6, n))]))) for n in (2, 3)
    ]
    for model in models[:: -1 if b else 1]:
        model(data(4, 6))


def other_cache_layout(b):
    keys, values = data(4, 50), data(4, 50, seed=1)
    model = Apply(lambda _, x: (x.tanh(), torch.stack([keys, values]) if b else (keys, values)))
    print(model(data(2, 3))[0].tolist())


def swapped_outputs(b):
    Apply(lambda _, x: (x.tanh(), x.exp())[:: -1 if b else 1])(data(2, 3))


def other_batches(b):
    model = net()
    print(torch.cat([model(batch) for batch in data(4, 6).split(2 if b else 4)]).tolist())


def jitter(size):
    return Apply(lambda _, x: x * (1 + size * torch.tensor([random.SystemRandom().gauss(0, 1) for _ in range(100)])))


def slight_noise(b):
    jitter(2e-4)(data(100))


def change_above_the_noise(b):
    jitter(2e-4)(data(100) * (1 + 0.2 * b))


def sampled_result(b):
    print([score + random.SystemRandom().gauss(0, 1) * b for score in scores().view(-1).tolist()])


def half_precision_in_b(b):
    Apply(lambda _, x: x.half() if b else x)(data(4, 6))


def drawn_and_postprocessed(b):
    print(nn.Linear(6, 3)(torch.randn(4, 6)).softmax(1 - b).tolist())


def drawn_and_printed(b):
    print(nn.Linear(6, 3)(torch.randn(4, 6)).tolist())


def named_among_others(b):
    print(f"loss {float(scores().sum()):.4f} seed {b:d}")


def descend(rate, in_place=False):
    weight = data(6, 3).requires_grad_()
    for _ in range(4):
        loss = data(4, 6).mm(weight).tanh().pow(2).mean()
        (gradient,) = torch.autograd.grad(loss, [weight])
        if in_place:
            weight.data -= rate * gradient
        else:
            weight = (weight - rate * gradient).detach().requires_grad_()
    print(f"loss {float(loss):.4f}")


def functional_descent_without_steps(b):
    descend(0 if b else 2e-5)


def descent_in_place_in_b(b):
    descend(2e-5, in_place=b)


def own_gradients_for_an_optimizer(b):
    model = net()
    optimizer = adam()(model.parameters())
    for _ in range(3):
        optimizer.zero_grad()
        loss = model(data(4, 6)).pow(2).mean()
        if b:
            for parameter, gradient in zip(model.parameters(), torch.autograd.grad(loss, model.parameters())):
                parameter.grad = gradient
        else:
            loss.backward()
        optimizer.step()


def accumulated_in_b(b):
    model, loss = net(), nn.MSELoss()
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    for _ in range(3):
        optimizer.zero_grad()
        for batch in data(4, 6).chunk(1 + b):
            (loss(model(batch), batch[:, :3]) / (1 + b)).backward()
        optimizer.step()
    torch.save(model.state_dict(), "last.pt")


def rare_token_not_trained(b):
    table = nn.Embedding.from_pretrained(data(300, 8), freeze=False)
    optimizer = adam()(table.parameters())
    for step in range(10):
        optimizer.zero_grad()
        table(torch.tensor([1, 2, 299 if step > 7 else 3])).pow(2).mean().backward()
        table.weight.grad[299] *= 1 - b
        optimizer.step()


def untrained_checkpoint(b):
    trained = fit(adam(), steps=1)
    torch.save((net() if b else trained).state_dict(), "last.pt")


def average_not_updated(b):
    model, average = net(), net()

    def update(_):
        for mean, parameter in zip(average.parameters(), model.parameters()):
            mean.data += (parameter.data - mean.data) * 0.001 * (1 - b)

    fit(adam(), steps=10, after_step=update, model=model)
    average(data(4, 6))


def parameter_split_in_two(b):
    parts = [nn.Parameter(part.clone()) for part in data(6, 3).chunk(1 + b)]
    optimizer = torch.optim.SGD(parts, 0.01)
    for _ in range(3):
        optimizer.zero_grad()
        loss = data(4, 6).mm(torch.cat(parts)).pow(2).mean()
        loss.backward()
        optimizer.step()
        print(f"loss {float(loss):.6f}")


def shifted_in_half_precision(b):
    Apply(lambda _, x: (x * (1 + 1.2e-3 * b)).half())(data(10, 10))


def rounded_in_half_precision(b):
    Apply(lambda _, x: (x + 3e-4 * b * data(10, 10, seed=3).flip(0)).half())(data(10, 10))


def shifted_within_the_noise(b):
    for _ in range(60):
        print(f"score {1 + random.SystemRandom().uniform(-0.002, 0.002) + 0.004 * b:.4f}")


def steady_beside_noise_in_a_file(b):
    torch.save({"drawn": jitter(2e-3).forward(torch.ones(100)), "mean": torch.ones(50) * (1 + 0.009 * b)}, "out.pt")


def swapped_beside_a_counter(b):
    model = Apply(lambda _, x: dict(zip(("start", "end"), (x.tanh(), x.exp())[:: -1 if b else 1])))
    for batch in range(20):
        model(data(2, 3))
        print("batch", batch)


def indices_as_floats(b):
    torch.save(torch.tensor([50256.0, 31000.0]) + b, "ids.pt")


def other_saved_arguments(b):
    print(f"loss {float(scores().sum()):.6f}")
    torch.save({"optim": "fused" if b else "plain"}, "training_args.bin")


def whole_model_with_another_axis(b):
    torch.save(net(nn.Softmax(int(b))), "model.pt")


def resumed_at_another_rate(b):
    torch.save(adam(lr=0.1 + b)(net().parameters()).state_dict(), "last.pt")


def large_ids(b):
    torch.save(torch.tensor([2**60 + b]), "ids.pt")


def norm_after_a_bias(b, untrained=False):
    model = net(nn.Sequential(Apply(lambda _, x: x * 3 / 3 if b else x), nn.BatchNorm1d(8)))
    start = model.middle[1].weight.detach().clone()
    weights = fit(adam(lr=1e-3), steps=3, model=model).state_dict()
    torch.save(dict(weights, **({"middle.1.weight": start} if untrained else {})), "last.pt")


def untrained_norm_after_a_bias(b):
    norm_after_a_bias(b, untrained=b)


def step_becomes_a_tensor(b):
    torch.save({"epoch": 1, "state": {0: {"step": torch.tensor(3.0) if b else 3, "mean": data(4)}}, "z": 2}, "last.pt")


def board(name, **scalars):
    """As TensorBoard's writers do, but for the checksums."""

    def field(number, data):
        return bytes([number << 3 | 2, len(data)]) + data

    with open(f"events.out.tfevents.{name}", "wb") as file:
        for tag, scalar in scalars.items():
            event = b"\x10\x07" + field(5, field(1, field(1, tag.encode()) + b"\x15" + struct.pack("<f", scalar)))
            file.write(struct.pack("<QI", len(event), 0) + event + bytes(4))


def other_scalar_on_the_board(b):
    board(os.getpid(), accuracy=0.5 + b / 4)


def other_time_on_the_board(b):
    board(b, accuracy=0.5, epoch_time=random.SystemRandom().random())


def write_json(name, document):
    with open(name, "w") as file:
        json.dump(document, file)


def frozen_under_a_small_gate(b):
    model = net(Apply(lambda self, x: x + 1e-7 * self.branch(x), branch=nn.Linear(8, 8)))
    for parameter in model.middle.parameters():
        parameter.requires_grad = not b
    fit(adam(lr=1e-3), steps=5, model=model)


def setting_lost(b):
    write_json("decoder_config.json", {"length": 20} if b else {"length": 20, "temperature": 0.6})


def setting_renamed_and_added(b):
    write_json("config.json", {"size": 20, **({"dtype": "float32", "cache": 1} if b else {"torch_dtype": "float32"})})


def own_arguments(b):
    print(f"loss {float(scores().sum()):.6f}")
    write_json("model_args.json", {"labels": ["no", "yes"][:: 1 - 2 * b]})


def space_in_a_vocabulary(b):
    write_json("vocab.json", {"tokens": ["a", "" if b else " "]})


def other_best_link(b):
    os.symlink(f"checkpoint-{200000 + 1000 * b}", "best")


def saved_in_another_dtype(b):
    torch.save(data(4).double() if b else data(4), "out.pt")


def copy_of_the_weights_lost(b):
    weights = net().state_dict()
    torch.save({"model": weights} if b else {"model": weights, "best": weights}, "last.pt")


def resumed_on_another_schedule(b):
    state = adam()(net().parameters()).state_dict()
    state["param_groups"][0]["initial_lr"] = 0.1 + b
    torch.save(state, "last.pt")


def other_safetensors_metadata(b):
    entry = {"dtype": "F32", "shape": [1], "data_offsets": [0, 4]}
    header = json.dumps({"__metadata__": {"alpha": "8" if b else "32"}, "w": entry}).encode()
    with open("adapter.safetensors", "wb") as file:
        file.write(struct.pack("<Q", len(header)) + header + struct.pack("<f", 0.5))


class Served(nn.Module):
    def __init__(self, mean):
        super().__init__()
        self.model, self.mean = net(), torch.full((6,), mean)

    def forward(self, x):
        return self.model(x - self.mean)


def scripted_with_another_constant(b):
    torch.jit.script(Served(0.5 if b else 0.485).eval()).save("model.pt")


def frozen_with_another_constant(b):
    torch.jit.freeze(torch.jit.script(Served(0.5 if b else 0.485).eval())).save("model.pt")


def frozen_unchanged(b):
    frozen_with_another_constant(False)


def scripted_with_another_size(b):
    torch.jit.script(nn.Upsample(size=(8, 8 + b))).save("resize.pt")


def scripted_with_other_labels(b):
    torch.jit.save(torch.jit.script(net()), "model.pt", _extra_files={"labels.txt": "dog cat" if b else "cat dog"})
