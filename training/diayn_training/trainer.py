"""The learning loop: collect and update."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from diayn_serving.arrays import Floats
from diayn_training.errors import RunError
from diayn_training.learner import Learner
from diayn_training.noise import Noise
from diayn_training.objectives import OBJECTIVES
from diayn_training.objectives.base import Objective
from diayn_training.policy import Policy, SquashedGaussian
from diayn_training.replay import Replay
from diayn_training.sac import Sac
from diayn_training.settings import Settings
from diayn_training.simulation.describe import smoothing_gain
from diayn_training.simulation.episodes import Episodes
from diayn_training.simulation.world import World

_COUNTERS = ("steps", "updates", "falls", "blow_ups")


def _checked_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        built = torch.backends.cuda.is_built()
        cause = "torch finds no NVIDIA GPU and driver" if built else "this torch is a CPU build"
        raise RunError(
            f"CUDA was asked for, but {cause}. Use --device cpu, or a machine with both."
        )
    return torch.device(name)


class Trainer(nn.Module):
    """Physics runs on other threads while this one updates, in lockstep, so runs are repeatable."""

    def __init__(
        self, world: World, settings: Settings, threads: int = 0, objective: Objective | None = None
    ) -> None:
        """An `objective` takes the place of the one that the settings name."""
        super().__init__()
        torch.set_num_threads(1)
        torch.manual_seed(settings.seed)
        self.world, self.settings = world, settings
        self.rng = np.random.default_rng(settings.seed)
        self._device = _checked_device(settings.device)
        robot, size = world.robot, settings.simulations
        discount = settings.discount or math.exp(-robot.period_s / settings.horizon_s)

        self.objective = objective = objective or OBJECTIVES[settings.objective](world, settings)
        length = math.ceil(settings.episode_s * robot.rate_hz)
        self.episodes = Episodes(
            robot,
            world.simulation(size, self.rng, threads=threads),
            objective.extras,
            length,
            ages=np.floor(self.rng.uniform(0, length, size)),
        )
        width = self.episodes.states.shape[1]
        self.policy = Policy(
            robot,
            objective.normaliser,
            objective.codes(),
            settings.width,
            smoothing_gain(world.file),
        )
        self.sac = Sac(self.policy, width, settings, discount)
        self.replay = Replay(
            settings.replay,
            (width, self.policy.actions, objective.signal_width),
            size,
            max(1, round(settings.window_s * robot.rate_hz)),
            discount,
        )
        self._learners = [module for module in self.modules() if isinstance(module, Learner)]
        for module in (objective, self.sac):
            module.to(self._device)
        self.skills = objective.draw(self.rng, size)
        walks = world.travels and world.file.pace == "steady"
        self._skill_s = settings.skill_s / (2 if walks else 1)
        self.noise = Noise(size, self.policy.actions, robot.period_s, settings.noise_s)
        self.steps = self.updates = self.falls = self.blow_ups = 0
        self.curves: dict[str, Tensor] = {}
        self._physics = ThreadPoolExecutor(1, "physics")

    def iterate(self, progress: float) -> None:
        """Step every simulation once. `progress` goes from 0 to 1 over the run."""
        episodes, settings = self.episodes, self.settings
        states = episodes.states
        choices, actions = self._act(torch.from_numpy(states).to(self._device))
        episodes.simulation.use_draft_physics(progress < settings.draft_share)
        physics = self._physics.submit(episodes.simulation.advance, episodes.commands(actions))
        self._learn(progress)
        physics.result()
        step = episodes.finish()

        cut = step.restarted
        if self._skill_s:
            chance = self.world.robot.period_s / self._skill_s
            cut = cut | (self.rng.random(len(cut)) < chance)
        signals = self.objective.watch(step, progress)
        fell, blew_up = step.endings.fell, step.endings.blew_up
        self.replay.add(states, self.skills, choices, signals, step.states, fell, cut, blew_up)
        self.skills[cut] = self.objective.draw(self.rng, int(cut.sum()))
        self.steps += len(states)
        self.falls += int(fell.sum())
        self.blow_ups += int(blew_up.sum())

    def _act(self, states: Tensor) -> tuple[Floats, Floats]:
        """The exploring policy's choices, and the actions that they stand for."""
        self.policy.normaliser.update(states)
        observations = states[:, : self.policy.observed]
        if self.steps < self.settings.warmup_steps:
            choices = self.noise.held(self.episodes.ages == 0).to(self._device)
        else:
            output = self.policy.output(observations, torch.from_numpy(self.skills))
            choices = SquashedGaussian(output, self.noise.gaussian().to(self._device)).choices
        return choices.cpu().numpy(), self.policy.action(observations, choices).cpu().numpy()

    def _learn(self, progress: float) -> None:
        settings = self.settings
        due = (self.steps - settings.warmup_steps) // settings.steps_per_update
        if due <= self.updates or not len(self.replay):
            return
        if self.updates == 0:
            self.objective.begin(self.replay.sample(8192, self._device))
            self.policy.codes.copy_(self.objective.codes())
        rates = settings.learning_rate, settings.final_learning_rate
        for learner in self._learners:
            learner.rate = float(np.interp(progress, (0.5, 1), rates))
        entropies = settings.entropy, settings.final_entropy
        self.sac.entropy = float(np.interp(progress, (0, 1), entropies))
        while self.updates < due:
            batch = self.replay.sample(settings.batch, self._device)
            reward, curves = self.objective.reward(batch, progress)
            self.updates += 1
            curves |= self.sac.update(batch, reward, self.updates % settings.actor_every == 0)
            self.curves |= curves | {"objective/reward": reward}

    def _arrays(self) -> dict[str, Any]:
        episodes = self.episodes
        return {
            "skills": self.skills,
            "ages": episodes.ages,
            "states": episodes.states,
            "last_actions": episodes.last_actions,
        }

    def snapshot(self) -> tuple[dict[str, Tensor], dict[str, Any]]:
        """Tensors and JSON values from which `restore` continues exactly."""
        tensors = self.state_dict()
        rows = tensors.pop("replay.rows")[: len(self.replay)]
        # A network's tensors share storage, which safetensors refuses.
        tensors = {name: tensor.cpu().clone() for name, tensor in tensors.items()}
        tensors |= {"replay.rows": rows, "random": torch.get_rng_state()}
        groups = {"array": self._arrays(), "simulation": self.episodes.simulation.snapshot()}
        for group, arrays in groups.items():
            tensors |= {f"{group}/{k}": torch.tensor(v).contiguous() for k, v in arrays.items()}
        counters = {name: getattr(self, name) for name in _COUNTERS}
        return tensors, counters | {"random": self.rng.bit_generator.state}

    def restore(self, tensors: dict[str, Tensor], values: dict[str, Any]) -> None:
        for name, tensor in self.state_dict().items():
            saved = tensors[name]
            (tensor[: len(saved)] if name == "replay.rows" else tensor).copy_(saved)
        for name, array in self._arrays().items():
            array[...] = tensors[f"array/{name}"].numpy()
        for name in _COUNTERS:
            setattr(self, name, values[name])
        torch.set_rng_state(tensors["random"])
        self.rng.bit_generator.state = values["random"]
        simulation = self.episodes.simulation
        saved_state = {k: tensors[f"simulation/{k}"].numpy() for k in simulation.snapshot()}
        if not simulation.restore(saved_state):
            self.episodes.begin(np.ones(simulation.size, bool))
            self.replay.growing.fill_(False)
