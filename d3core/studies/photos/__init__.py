"""The experiments on real photographs: TallyQA and GQA."""
