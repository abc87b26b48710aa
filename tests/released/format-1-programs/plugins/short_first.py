"""A method of your own: gold equations, with the long ones counting less early in training."""

from torch import Tensor

from mwpbaselines.parts import Backbone, Batch, Ori


class ShortFirst(Ori):
    def loss(self, model: Backbone, batch: Batch, progress: float) -> Tensor:
        memory, targets = model(batch), self.targets(batch)
        power = self.context.settings["method.strength"] * (1 - progress)
        weights = batch.put(targets.lengths**-power).type_as(memory.root)
        return model.loss(memory, targets, weights)
