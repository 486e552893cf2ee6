import asyncio

import numpy as np
import pytest

from diayn_serving import (
    AsyncClient,
    GoalEndedError,
    InvalidInputError,
    NamedState,
    NotFoundError,
    Outcome,
)


def test_it_answers_as_the_model_does(server, cheetah, motion):
    rows = motion("forward-fast")
    state = NamedState(cheetah.bundle.robot.joint_names, np.zeros(9), np.zeros(9))

    async def ask():
        async with AsyncClient(server) as client:
            assert await client.info() == cheetah.info()
            assert await client.infer(rows) == cheetah.infer(rows)
            long = np.tile(rows, (50, 1))
            assert (await client.infer(long)).segments == cheetah.infer(long).segments
            np.testing.assert_array_equal(await client.act(rows[0], 3), cheetah.act(rows[0], 3))
            async with client.watch() as watch:
                assert await watch.add(rows) == cheetah.watch().add(rows)
            async with client.imitate(steps=1) as goal:
                await goal.watch(rows)
                command = await goal.command(state)
                assert (goal.progress.name, goal.outcome) == ("forward-fast", Outcome.COMPLETED)
                with pytest.raises(GoalEndedError):
                    await goal.command(state)
            np.testing.assert_array_equal(
                command, cheetah.execute("forward-fast", 1).command(state)
            )
            with pytest.raises(NotFoundError, match="no task"):
                async with client.run_task("fly"):
                    pass

    asyncio.run(ask())


def test_streams_that_share_batches_get_their_own_actions_and_refusals(server, cheetah):
    rows = np.random.default_rng(0).normal(size=(16, 20, 17))

    async def run(client, skill):
        async with client.execute(skill, 20) as goal:
            return [await goal.step(row) for row in rows[skill]]

    async def spoil(client):
        for _ in range(10):
            async with client.execute(0, 1) as goal:
                with pytest.raises(InvalidInputError, match="not finite"):
                    await goal.step(np.full(17, 3e38))

    async def together():
        async with AsyncClient(server) as client:
            return await asyncio.gather(spoil(client), *(run(client, z) for z in range(16)))

    _, *actions = asyncio.run(together())
    np.testing.assert_allclose(actions, [cheetah.act(rows[z], z) for z in range(16)], atol=1e-4)
