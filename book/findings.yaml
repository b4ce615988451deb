# What stands under each chapter's title in the book. It is of the chapter's default run.

attribute_composition: >
  They do, for all five models, and by more than in the paper. The blind model gains nothing, so this
  gain needs the picture. On comparisons only FiLM clearly gains, and the module networks stay near chance.
length: >
  Short, diverse questions help every model on new combinations of words, and training for longer does
  not take their place. Where only the length is new, they help far less.
complexity_distribution: >
  Give each kind of question a share. With much data MAC beats Vector-NMN, as in the paper, but it depends more on the
  mixture, not less. With little data both learn their questions by heart.
shortcuts: >
  About half of it, for MAC. The rest is mostly learning to give the right type of answer, which the
  blind model learns too.
simplicity: >
  New combinations. Questions that break the bias help at any length from one hop up, and those that keep it
  hardly help at all. With no hop, they are too simple.
design_choices: >
  The order does, for FiLM: putting the simple questions first loses most of its gain, and a little of MAC's. On the pairs, shorter
  training and programs as input make no clear difference to a run with D3.
vlm: >
  Neither fine-tuning nor D3 helped it on new combinations, over three seeds. But it learnt little, even of its own training set.
mgn: >
  Not here. Every model that sees masters CLEVR and none generalises to CLOSURE, with D3 or without.
real_clevr: >
  It does. On a small sample of real images MAC scores within a point of what it does on our renders, and
  keeps its gain from D3.
tallyqa: >
  On a sample, with true boxes, adding one-noun questions helps MAC, as in the paper. But most of our
  test has one noun, and on one base set the blind model gains as much.
daquar: >
  It does not. Each kind of addition helps on its own length, and the blind model gains as much as MAC.
gqa: >
  Not measurably, on a sample. Both models see, and any gain on a third length is under three points.
  Ten seeds rule out three of the paper's four small gains.
own_data: >
  Choosing the questions beats mixing them at random where a bias is planted. On DAQUAR, neither shows a
  clear gain that needs the picture.
