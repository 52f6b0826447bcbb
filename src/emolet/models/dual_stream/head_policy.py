"""An actor-critic that chooses, for each clip, the attention head to enhance (equations 22 to 29)."""

import torch
from torch import Tensor, nn

from emolet.config.builtin.dual_stream import DualStreamSettings

_HIDDEN = 32


class HeadPolicy(nn.Module):
    """An episode is one clip and one action, so its return is its reward.

    All that lasts from step to step is in buffers, which are updated in place.
    """

    running_reward: Tensor
    totals: Tensor  # Over this epoch: steps, reward, accuracy, entropy, and each head's probability.
    last_reward: Tensor
    calm_epochs: Tensor

    def __init__(self, settings: DualStreamSettings, state_size: int) -> None:
        super().__init__()
        self.settings = settings
        self.actor, self.critic = (_network(state_size, outputs) for outputs in (settings.heads, 1))
        self.register_buffer("running_reward", torch.zeros(()))
        self.register_buffer("totals", torch.zeros(4 + settings.heads))
        self.register_buffer("last_reward", torch.tensor(-1.0))
        self.register_buffer("calm_epochs", torch.tensor(0))
        self._awaiting_reward: tuple[Tensor, Tensor, Tensor] | None = None

    def forward(self, state: Tensor) -> Tensor:
        """Each head's scale, `[B, heads]`, with a mean of 1: enhancing one head damps the others.

        Training samples an action. Evaluation takes the expected scales, so it is deterministic, and
        rounding cannot tip it from one head to another.
        """
        heads, gain = self.settings.heads, self.settings.head_scale - 1
        # Detached, so that the encoders learn from the labels alone.
        state = state.detach()
        log_policy = self.actor(state).float().log_softmax(1)
        if self.training:
            gumbel = -torch.empty_like(log_policy).exponential_().log()
            action = (log_policy + gumbel).argmax(1, keepdim=True)
            chosen = (action == torch.arange(heads, device=state.device)).float()
            self._awaiting_reward = log_policy, chosen, self.critic(state).float()[:, 0]
        else:
            chosen = log_policy.exp()
        return (1 + gain * chosen) / (1 + gain / heads)

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        """Equation 28, for the actions that led to `logits`. It is 0 once the reward has converged."""
        assert self._awaiting_reward is not None
        (log_policy, chosen, value), self._awaiting_reward = self._awaiting_reward, None
        settings, policy = self.settings, log_policy.exp()
        entropy = -(policy * log_policy).sum(1).mean()
        with torch.no_grad():
            right = (logits.argmax(1) == targets).float()
            likelihood = logits.float().softmax(1).gather(1, targets[:, None])[:, 0]
            reward = right if settings.reward == "accuracy" else likelihood
            returns = reward.lerp(self.running_reward, settings.reward_smoothing)
            self.running_reward.copy_(returns.mean())
            means = [torch.ones_like(entropy), reward.mean(), right.mean(), entropy]
            self.totals += torch.cat([torch.stack(means), policy.mean(0)])
        advantage = returns - value
        policy_loss = -(advantage.detach() * (chosen * log_policy).sum(1)).mean()
        loss = policy_loss + advantage.square().mean() / 2 - settings.entropy_weight * entropy
        return loss * (self.calm_epochs < settings.convergence_epochs)

    def end_epoch(self) -> dict[str, float]:
        """Apply the convergence rule, and return the epoch's means."""
        settings = self.settings
        reward, accuracy, entropy, *shares = (self.totals[1:] / self.totals[0]).tolist()
        calm = int(self.calm_epochs)
        if calm < settings.convergence_epochs:
            calm = calm + 1 if abs(reward - float(self.last_reward)) < settings.convergence_change else 0
        self.calm_epochs.fill_(calm)
        self.last_reward.fill_(reward)
        self.totals.zero_()
        return {
            "reward": reward,
            "train_accuracy": accuracy,
            "entropy": entropy,
            "converged": float(calm >= settings.convergence_epochs),
            **{f"head_{head}": share for head, share in enumerate(shares)},
        }


def _network(inputs: int, outputs: int) -> nn.Sequential:
    """It starts at 0: a uniform policy."""
    last = nn.Linear(_HIDDEN, outputs)
    nn.init.zeros_(last.weight)
    nn.init.zeros_(last.bias)
    return nn.Sequential(nn.Linear(inputs, _HIDDEN), nn.Tanh(), last)
