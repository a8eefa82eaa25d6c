"""Run with PyTorch and Stable-Baselines3 in this folder: writes small, untrained networks with both exporters."""

import gymnasium
import torch
from stable_baselines3 import PPO
from torch import nn
from torch.nn.utils import prune


class Deterministic(nn.Module):
    def __init__(self, task):
        super().__init__()
        self.policy = PPO("MlpPolicy", task, seed=0, policy_kwargs={"net_arch": [6, 5]}).policy

    def forward(self, observation):
        return self.policy(observation, deterministic=True)


class Branches(nn.Module):
    def __init__(self):
        super().__init__()
        self.left, self.right, self.last = nn.Linear(2, 4), nn.Linear(3, 4), nn.Linear(4, 2)
        prune.l1_unstructured(self.right, "weight", 0.5)

    def forward(self, x):
        first, second = torch.cat([self.left(x[:, :2]), self.right(x[:, 2:])], 1).tanh().split(4, 1)
        return self.last(first - second)


def with_actions(space):
    return gymnasium.wrappers.TransformAction(gymnasium.make("Acrobot-v1"), lambda _: 0, space)


torch.manual_seed(0)
torch.distributions.Distribution.set_default_validate_args(False)
layers = nn.Sequential(
    nn.Flatten(), nn.Linear(5, 6), nn.BatchNorm1d(6), nn.ReLU(), nn.Dropout(), nn.Linear(6, 6, bias=False),
    nn.LeakyReLU(0.2), nn.Linear(6, 5), nn.ELU(), nn.Linear(5, 5), nn.SELU(), nn.Linear(5, 5), nn.ReLU6(),
    nn.Linear(5, 4), nn.Linear(4, 4), nn.Hardtanh(), nn.Linear(4, 2), nn.Sigmoid(),
)  # fmt: skip
for parameter in layers.parameters():
    nn.init.normal_(parameter, std=0.6)
layers(3 * torch.randn(32, 5) + 1)  # gives the normalisation something to undo
models = {
    "layers": (layers, 5),
    "ppo-box": (Deterministic("Pendulum-v1"), 3),
    "ppo-discrete": (Deterministic("Acrobot-v1"), 6),
    "ppo-multi-discrete": (Deterministic(with_actions(gymnasium.spaces.MultiDiscrete([3, 2]))), 6),
    "ppo-multi-binary": (Deterministic(with_actions(gymnasium.spaces.MultiBinary(3))), 6),
    "branches": (Branches(), 5),
}
for name, (model, inputs) in models.items():
    for exporter in ("script", "dynamo"):
        path = f"{name}-{exporter}.onnx"
        torch.onnx.export(model.eval(), (torch.zeros(1, inputs),), path, dynamo=exporter == "dynamo", verbose=False)
