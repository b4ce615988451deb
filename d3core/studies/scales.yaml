# A model's settings are those under `all`, then under its name. A model that reads a grid then
# takes those under `grid` in the same way, on photographs those under `photos`, and then those
# under its front end's name in `front_ends`. With `siglip` and `boxes`, `stem` is the number of
# learnt features of a token.
# A user's own model has only those under `all`.
# `no_hops` applies when the base set has no hops and names its own tests: a scene supplies few such
# questions, and they are soon learnt. `test_scenes` is for each palette.
# `few` is for the vision-language model, and any model that is set beside it. Such a run is scored
# on `check_size` questions in distribution, and on `tests` (by default, all) with palette B alone.
# That model's width is the rank of its adapters. Its pool is an epoch, which is sorted by image.
# `recipes` are applied last, to the models that they list and to users' own. `converge` is the
# default, but not on a grid, on photographs or with `few`; `fixed` changes nothing.
# `stages` is for models that learn in stages. Their own recipe is for learning programs, from the
# sample `pretraining`. That for `matches` comes before it, and that for `answers` after.

smoke:
  vision: objects
  backbone: resnet18
  test_size: 100
  large_budget: 1000
  data: {train_scenes: 150, train_size: 1000, test_scenes: 50}
  no_hops: {train_scenes: 75, train_size: 500, test_scenes: 50, share_of_steps: 1}
  models:
    all: {width: 32, depth: 2, embedding: 16, encoder: 32, stem: 16, hidden: 64,
          steps: 30, batch_size: 64, lr: 0.008}
    single-stream: &quick {depth: 1, lr: 0.02}
    two-stream: *quick
    nsvqa-parser: *quick
    nsvqa-reinforce: *quick
    mgn-fixed: *quick
    mgn-e2e: *quick
  grid:
    all: {width: 16, depth: 1, batch_size: 16}
    film: {pool: 1}
  photos: {}
  front_ends: {siglip: &tokens {all: {revision: 2}}, boxes: *tokens}
  few:
    {train_scenes: 8, train_size: 16, test_scenes: 4, test_size: 12, check_size: 8,
     tests: [2-hop-ood], backbone: &smol HuggingFaceTB/SmolVLM-256M-Instruct,
     models: {vlm: {width: 4, steps: 2, batch_size: 8, lr: 0.001, optimiser: adamw},
              vlm-as-is: &as-is {width: 1, steps: 0}}}
  stages:
    pretraining: 5-per-family
    matches: {steps: 10, batch_size: 32, lr: 0.02}
    answers: {steps: 3, batch_size: 32, lr: 0.0005, optimiser: adamw, weight_decay: 0.0}

book:
  vision: objects
  backbone: resnet18
  test_size: 5000
  large_budget: 50000
  data: {train_scenes: 20000, train_size: 300000, test_scenes: 1000}
  no_hops: {train_scenes: 10000, train_size: 75000, test_scenes: 2000, share_of_steps: 0.25,
            criterion: {earliest: 750, decay: 500}}
  models:
    all: {width: 64, depth: 4, embedding: 32, encoder: 64, stem: 32, hidden: 128,
          steps: 5000, batch_size: 256, lr: 0.008}
    blind: {steps: 1250}
    film: {encoder: 128}
    gpt2: {steps: 3500}
    vnmn-gt: &modules {depth: 1, steps: 2500, lr: 0.012}
    sepstem-gt: *modules
    single-stream: &generator {depth: 1, steps: 800, batch_size: 64, lr: 0.02}
    two-stream: *generator
    nsvqa-parser: *generator
    nsvqa-reinforce: *generator
    mgn-fixed: *generator
    mgn-e2e: *generator
    mgn-captions: {steps: 1500, batch_size: 128, lr: 0.01}
  recipes:
    converge:
      all:
        revision: 2
        steps: 8000
        lr: 0.006
        momentum: 0.9
        weight_decay: 0.1
        criterion: &criterion
          {each_type: 90, overall: 95, every: 250, smoothing: 0.98,
           warm_up: 100, earliest: 1500, decay: 750}
      mac: {revision: 3}
      film: {revision: 3}
      gpt2: {revision: 3}
      vnmn-gt: {}
      sepstem-gt: {}
    published:  # NS-VQA's own parser, until nearly every held-out program is exact
      nsvqa-parser:
        {width: 512, depth: 2, embedding: 300, steps: 20000, lr: 0.0007,
         optimiser: adam, weight_decay: 0.0, clip: 0.0, pool: 1,
         criterion: {<<: *criterion, each_type: 99, overall: 99, earliest: 250, decay: 250}}
    grid:  # MAC on ResNet features
      mac:
        {revision: 3, width: 64, stem: 128, steps: 6000, batch_size: 256, lr: 0.006, pool: 16,
         momentum: 0.9, weight_decay: 0.1, criterion: {<<: *criterion, decay: 1500}}
  grid:
    all: {width: 32, batch_size: 64}
    # A batch of one length is mostly of one question type, which a batch norm would cancel out.
    film: {steps: 12000, pool: 1}
    mac: {steps: 12000, pool: 1}
  photos:
    blind: {steps: 300, batch_size: 128}
    single-stream: {steps: 1000}
  front_ends:
    siglip:
      all: {revision: 2, depth: 2, stem: 0, steps: 300, batch_size: 64}
    boxes:
      all: {revision: 2, depth: 2, stem: 16, steps: 400, batch_size: 64, pool: 1}
  few:
    train_scenes: 160
    train_size: 1600
    test_scenes: 60
    test_size: 300
    check_size: 100
    tests: [2-hop-ood]
    backbone: *smol
    models:
      blind: {steps: 100, batch_size: 64}
      vlm: {width: 16, steps: 100, batch_size: 16, lr: 0.001, optimiser: adamw, pool: 100000}
      vlm-as-is: *as-is
  stages:
    pretraining: 50-per-family
    matches: {steps: 300, batch_size: 64, lr: 0.02}
    answers: {steps: 300, batch_size: 64, lr: 0.0005, optimiser: adamw, weight_decay: 0.0}

# Steps, batch size and rate are the D3 paper's. Sizes, weight decay and clipping are those of the
# CLOSURE and NS-VQA code. The book's page on models says what neither gives.
paper:
  vision: resnet
  backbone: resnet101
  test_size: 30000
  large_budget: 600000
  data: {train_scenes: 70000, train_size: 600000, test_scenes: 15000}
  no_hops: {train_scenes: 70000, train_size: 125000, test_scenes: 15000, share_of_steps: 1}
  models:
    all: {width: 512, depth: 12, embedding: 300, encoder: 512, stem: 64, hidden: 512,
          steps: 500000, batch_size: 64, lr: 0.0001,
          optimiser: adam, weight_decay: 0.0, clip: 0.0, pool: 1}
    film: {width: 128, depth: 4, embedding: 200, encoder: 4096, hidden: 1024,
           weight_decay: 0.00001}
    mac: {steps: 1000000, weight_decay: 0.00001, clip: 8.0}
    gpt2: {width: 768, hidden: 3072}
    vnmn-gt: &published {width: 128, depth: 2, hidden: 1024, pool: 16}
    sepstem-gt: *published
    single-stream: &attending {width: 256, depth: 2, steps: 200000, lr: 0.0007}
    two-stream: *attending
    nsvqa-parser: &parser {depth: 2, steps: 20000, lr: 0.0007}
    nsvqa-reinforce: *parser
    mgn-fixed: *parser
    mgn-e2e: *parser
    mgn-captions: {steps: 100000, lr: 0.0007}
  grid: {}
  photos: {}
  front_ends: {siglip: *tokens, boxes: *tokens}
  few:  # MiniGPT-v2's own recipe, but with a linear decay
    train_scenes: 70000
    train_size: 600000
    test_scenes: 15000
    test_size: 30000
    check_size: 30000
    tests: []
    backbone: *smol
    models:
      vlm: {width: 64, steps: 50000, batch_size: 6, lr: 0.00001, optimiser: adamw,
            weight_decay: 0.05}
      vlm-as-is: *as-is
  stages:  # MGN gives no recipe for matches
    pretraining: 50-per-family
    matches: {steps: 5000, batch_size: 64, lr: 0.0007, <<: &adam {optimiser: adam, weight_decay: 0.0, clip: 0.0, pool: 1}}
    answers: {steps: 300000, batch_size: 64, lr: 0.00001, <<: *adam}
