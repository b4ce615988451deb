"""ResNet up to stage 3 as modules, after He et al. (2016), striding in the 3x3 convolution."""

from torch import nn


class Block(nn.Module):
    def __init__(self, inputs, width, stride, bottleneck):
        super().__init__()
        self.outputs = width * (4 if bottleneck else 1)
        shapes = (
            [(inputs, width, 1, 1, 0), (width, width, 3, stride, 1), (width, 4 * width, 1, 1, 0)]
            if bottleneck
            else [(inputs, width, 3, stride, 1), (width, width, 3, 1, 1)]
        )
        for number, shape in enumerate(shapes, 1):
            self.add_module(f"conv{number}", nn.Conv2d(*shape, bias=False))
            self.add_module(f"bn{number}", nn.BatchNorm2d(shape[1]))
        self.bottleneck, self.downsample = bottleneck, nn.Identity()
        if stride > 1 or inputs != self.outputs:
            project = nn.Conv2d(inputs, self.outputs, 1, stride, bias=False)
            self.downsample = nn.Sequential(project, nn.BatchNorm2d(self.outputs))

    def forward(self, x):
        y = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu()))
        if self.bottleneck:
            y = self.bn3(self.conv3(y.relu()))
        return (y + self.downsample(x)).relu()


class PlainResNet(nn.Sequential):
    def __init__(self, counts, width, bottleneck):
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, width, 7, 2, 3, bias=False), nn.BatchNorm2d(width)
        self.relu, self.pool, inputs = nn.ReLU(), nn.MaxPool2d(3, 2, 1), width
        for stage, count in enumerate(counts):
            blocks = []
            for stride in [2 if stage else 1] + [1] * (count - 1):
                blocks.append(Block(inputs, width * 2**stage, stride, bottleneck))
                inputs = blocks[-1].outputs
            self.add_module(f"layer{stage + 1}", nn.Sequential(*blocks))
