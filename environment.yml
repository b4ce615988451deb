# An alternative to `make`'s .venv. From the checkout: conda env create -f environment.yml
# conda-forge picks PyTorch's CUDA build where there is a driver, and its CPU build elsewhere.
name: d3
channels: [conda-forge]
dependencies:
  - python=3.11
  - pytorch=2.13
  - numpy=2.4
  - spacy-model-en_core_web_sm=3.8
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[book,dev]
