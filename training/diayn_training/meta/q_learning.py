"""Double Q-learning over skills, with a dueling head (van Hasselt et al., Wang et al., 2016)."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import huber_loss

from diayn_serving.robot import Record
from diayn_training.learner import Learner
from diayn_training.networks import Mlp, Normaliser
from diayn_training.replay import Batch
from diayn_training.settings import Settings, Share


class MetaSettings(Record):
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    k: Annotated[int, Field(gt=0, le=10_000)] | None = None
    """For how many control periods each chosen skill runs. None is the task's own."""
    horizon_s: PositiveFloat | None = None
    """None is the task's own. In a short run, a short one tells skills apart sooner."""
    simulations: Annotated[int, Field(gt=0, le=16_384)] = 128
    replay: Annotated[int, Field(gt=0, le=20_000_000)] = 300_000
    """In choices of a skill, as are the next three."""
    warmup: PositiveInt = 2000
    window: Annotated[int, Field(gt=0, le=100)] = 3
    choices_per_update: PositiveInt = 8
    width: Annotated[int, Field(gt=0, le=4096)] = 128
    batch: Annotated[int, Field(gt=0, le=65_536)] = 512
    learning_rate: PositiveFloat = 1e-3
    final_learning_rate: PositiveFloat = 3e-5
    target_rate: Share = 0.02
    fall_cost: NonNegativeFloat = 3.0
    """In typical returns. It is no part of the task's reward, and steers learning alone."""
    exploration: Share = 0.4
    """The chance of a random skill in the boldest simulation. The others have less."""


def dueling(outputs: Tensor) -> Tensor:
    """(N, 1 + skills) to (N, skills): the state's value, plus each skill's advantage."""
    advantages = outputs[:, 1:]
    return outputs[:, :1] + advantages - advantages.mean(1, keepdim=True)


class MetaController(nn.Module):
    """What is exported: the value of running each skill next."""

    def __init__(self, inputs: int, skills: int, width: int) -> None:
        super().__init__()
        self.normaliser = Normaliser(inputs)
        self.network = Mlp(inputs, width, 1 + skills)

    def forward(self, obs: Tensor) -> Tensor:
        return dueling(self.network(self.normaliser(obs)))


class QLearning:
    def __init__(self, inputs: int, skills: int, settings: MetaSettings) -> None:
        self.controller = MetaController(inputs, skills, settings.width)
        # Two skills' values differ by about as much as bfloat16 rounds them.
        exact = Settings(bfloat16=False)
        self.learner = Learner(self.controller.network, exact)
        self._target = Learner(Mlp(inputs, settings.width, 1 + skills), exact)
        self._target.follow(self.learner, 1.0)
        self._target_rate, self._fall_cost = settings.target_rate, settings.fall_cost

    def update(self, batch: Batch, scale: float) -> dict[str, Tensor]:
        """The batch's signals are the reward and a fall. Values are learned in units of `scale`."""
        after = self.controller.normaliser(batch.next_states)
        best = self.learner(after).outputs[0, :, 1:].argmax(1, keepdim=True)
        next_value = dueling(self._target(after).outputs[0]).gather(1, best)[:, 0]
        reward = batch.signals[:, 0] / scale - self._fall_cost * batch.signals[:, 1]
        target = reward * batch.weights + batch.discounts * next_value
        run = self.learner(self.controller.normaliser(batch.states))
        values = dueling(run.outputs.requires_grad_()[0]).gather(1, batch.skills[:, None])[:, 0]
        loss = huber_loss(values, target)
        self.learner.minimise(run, loss)
        self._target.follow(self.learner, self._target_rate)
        return {"meta/loss": loss.detach(), "meta/value": target * scale}
