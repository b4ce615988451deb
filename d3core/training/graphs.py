"""CUDA graphs, with which a step's many small kernels cost one launch."""

from collections.abc import Callable, Sequence
from functools import cached_property

import torch
from torch import Tensor

Work = Callable[[], None]


class Graphs:
    """A graph for each shape of input. They share memory, so none may leave a result in it."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.held: dict[object, tuple[Sequence[Tensor], Work]] = {}

    @cached_property
    def _place(self) -> tuple[torch.cuda.Stream, "torch.cuda._POOL_HANDLE"]:
        """Graphs share a pool's memory only if they are captured on one stream."""
        return torch.cuda.Stream(), torch.cuda.graph_pool_handle()

    def replayed(self, inputs: Sequence[Tensor]) -> bool:
        """Replay the graph for inputs of these shapes, if there is one."""
        if found := self.held.get(tuple(tensor.shape for tensor in inputs)):
            for fixed, tensor in zip(found[0], inputs, strict=True):
                fixed.copy_(tensor)
            found[1]()
        return bool(found)

    def rehearse(self, work: Work) -> None:
        """Do `work` where it will be captured. The libraries set themselves up on a first call."""
        with torch.cuda.device(self.device):
            side, _ = self._place
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                work()
            torch.cuda.current_stream().wait_stream(side)

    def capture(self, inputs: Sequence[Tensor], work: Work) -> None:
        """Record `work`, which reads `inputs`, without doing it."""
        with torch.cuda.device(self.device):
            (side, pool), graph = self._place, torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, pool=pool, stream=side):
                work()
        self.held[tuple(tensor.shape for tensor in inputs)] = inputs, graph.replay
