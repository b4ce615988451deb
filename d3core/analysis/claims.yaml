# The papers' claims as contrasts: `first` minus `second`, in points, should have `sign`.
#
# A side is a mix, or has the keys train, model, test, palette and among (the questions whose
# program has a token that starts so). `paper` is the published effect, given here where it is not
# the difference of two rows of paper_results.csv. With `varied`, the second side has a curriculum,
# or fewer steps, or no `training` at all, or each side has its own `pretraining`. The claims about
# mixtures of complexity give their two sides as `across`, with the keys of `contrasts.Across`. A
# lone side is set against a perfect score. With `best`, each side is its best among the runs that
# differ in those settings.
# `sees_on` names the test on which a run must see, in place of its base set.

names:
  - &base 2-hop-a
  - &full 2-hop-a+1-hop-full@0.3
  - &a 2-hop-a+1-hop-a@0.3
  - &b 2-hop-a+1-hop-b@0.3
  - &long 2-hop-a+3-hop-full@0.3
  - &most 2-hop-a+1-hop-full@0.9
  - &pairs two-attributes
  - &pairs-d3 two-attributes+0-hop@0.3
  - &compare comparison-crowded
  - &compare-d3 comparison-crowded+0-hop@0.3
  - &table-1 [film, mac, vnmn-gt, sepstem-gt, vnmn]
  # The paper does not say whether its module networks had true programs, so both kinds are tested.
  - &four [film, mac, vnmn-gt, vnmn, sepstem-gt, sepstem]
  - &hop-tests [0-hop, 2-hop-ood, 3-hop-a, 3-hop-ood]
  - &on-comparisons {tests: [comparison-crowded-ood], sees_on: comparison-crowded-iid}
  - &full-base {name: 1-Hop Full vs base, first: *full, second: *base}
  - &a-base {name: 1-Hop A vs base, first: *a, second: *base}
  - &b-base {name: 1-Hop B vs base, first: *b, second: *base}
  - &long-base {name: 3-Hop Full vs base, first: *long, second: *base}
  - &full-b {name: 1-Hop Full vs 1-Hop B, first: *full, second: *b}
  - &b-a {name: 1-Hop B vs 1-Hop A, first: *b, second: *a}
  - &share {name: 30% vs 90% 1-Hop Full, first: *full, second: *most}

C1:
  says: Single attributes teach new pairs of attributes.
  models: *table-1
  tests: [two-attributes-ood]
  contrasts: [{name: 0-Hop vs base, first: *pairs-d3, second: *pairs}]
C2:
  says: Single attributes teach new comparisons.
  models: *table-1
  <<: *on-comparisons
  contrasts:
    - name: 0-Hop vs base
      first: *compare-d3
      second: *compare
      paper: {film: 7.01, mac: 3.27, vnmn-gt: 17.02, sepstem-gt: 8.19, vnmn: 14.89}
C3:
  says: Short, diverse questions help on new combinations over two hops.
  models: *four
  tests: [2-hop-ood]
  contrasts: [*full-base]
C4:
  says: Short questions with the opposite bias help on new combinations over two hops.
  models: *four
  tests: [2-hop-ood]
  contrasts: [*b-base]
C5:
  says: Short questions with the same bias do not help on new combinations over two hops.
  models: *four
  tests: [2-hop-ood]
  contrasts: [{<<: *a-base, sign: 0}]
C6:
  says: Over two hops, full diversity helps a little more than the opposite bias.
  models: *four
  tests: [2-hop-ood]
  contrasts: [*full-b]
C7:
  says: Of two sets equally far from the test, the one that adds diversity helps more.
  models: *four
  tests: [2-hop-ood]
  contrasts: [*b-a]
C8:
  says: Shorter questions help on longer ones.
  models: *four
  tests: [3-hop-a]
  contrasts: [*a-base, *b-base, *full-base]
C9:
  says: Short, diverse questions help on longer ones with new combinations.
  models: *four
  tests: [3-hop-ood]
  contrasts: [*full-base]
C10:
  says: Short questions with the opposite bias help on longer ones with new combinations.
  models: *four
  tests: [3-hop-ood]
  contrasts: [*b-base]
C11:
  says: Short questions with the same bias do slight harm on longer ones with new combinations, except to MAC.
  tests: [3-hop-ood]
  contrasts:
    - {<<: *a-base, models: [film, vnmn-gt, vnmn, sepstem-gt, sepstem], sign: -1}
    - {<<: *a-base, models: [mac], paper: 5.7}
C12:
  says: Full diversity helps most on longer questions with new combinations.
  models: *four
  tests: [3-hop-ood]
  contrasts: [{name: 1-Hop Full vs 1-Hop A, first: *full, second: *a}, *full-b]
C13:
  says: Every D3 set helps on questions without hops, except 1-Hop A for Vector-NMN.
  models: *four
  tests: [0-hop]
  contrasts: [{<<: *a-base, models: [film, mac, sepstem-gt, sepstem]}, *b-base, *full-base, *long-base]
C14:
  says: The more diverse the set, the more it helps on questions without hops.
  models: *four
  tests: [0-hop]
  contrasts: [*full-b, *b-a]
C15:
  says: Longer questions help on shorter ones.
  models: *four
  tests: [0-hop]
  contrasts: [*long-base]
C16:
  says: Closeness in length still matters.
  models: *four
  tests: [0-hop]
  contrasts: [{name: 1-Hop Full vs 3-Hop Full, first: *full, second: *long}]
C17:
  says: D3 cuts the answers of the wrong type.
  models: [mac]
  tests: [2-hop-ood]
  contrasts:
    - {<<: *full-base, name: "wrong type, 1-Hop Full vs base", metric: wrong_type, sign: -1, paper: -39}
C18:
  says: Replacing 30% beats replacing 90% for MAC and Vector-NMN, but not for SepStem.
  tests: [2-hop-ood, 3-hop-ood]
  contrasts:
    - {<<: *share, models: [mac, vnmn-gt, vnmn]}
    - {<<: *share, models: [film, sepstem-gt, sepstem], sign: -1}
C19:
  says: D3 helps a transformer too, except on longer questions with the base's bias.
  models: [gpt2]
  contrasts:
    - {<<: *full-base, tests: [0-hop, 2-hop-ood, 3-hop-ood]}
    - {<<: *full-base, tests: [3-hop-a], sign: 0}
C20:
  says: D3 mostly helps a neuro-symbolic model.
  models: [nsvqa]
  contrasts:  # where the paper's effect is under a point, the claim is taken as "about 0"
    - {<<: *a-base, tests: [0-hop], sign: 0}
    - {<<: *a-base, tests: [2-hop-ood, 3-hop-a, 3-hop-ood]}
    - {<<: *b-base, tests: [0-hop, 3-hop-a]}
    - {<<: *b-base, tests: [2-hop-ood, 3-hop-ood], sign: 0}
    - {<<: *full-base, tests: *hop-tests}
    - {<<: *long-base, tests: [0-hop], sign: 0}
    - {<<: *long-base, tests: [2-hop-ood]}
C21:
  says: Fine-tuning on the base set helps a pretrained vision-language model.
  models: [vlm]
  tests: [2-hop-ood]
  varied: training
  contrasts:
    - {name: base vs no fine-tuning, first: *base, second: {train: *base, model: vlm-as-is}, paper: 36.0}
C22:
  says: D3 mostly helps a fine-tuned vision-language model further.
  models: [vlm]
  tests: *hop-tests
  contrasts: [*full-base]
C23:
  says: On TallyQA, adding questions of another complexity helps.
  models: [mac]
  tests: [tallyqa, held-out]
  palette: ""
  contrasts:
    - {name: 2Nouns with 1Noun vs alone, first: 2nouns+1noun@0.3, second: 2nouns, paper: 2.96}
    - {name: 3+Nouns with 1Noun vs alone, first: 3plus-nouns+1noun@0.3, second: 3plus-nouns, paper: 11.48}
    - {name: 2Nouns with 3+Nouns vs alone, first: 2nouns+3plus-nouns@0.3, second: 2nouns, paper: 0.24}
C24:
  says: On TallyQA, simple questions help more than complex ones.
  models: [mac]
  tests: [tallyqa, held-out]
  palette: ""
  contrasts:
    - {name: 2Nouns with 1Noun vs with 3+Nouns, first: 2nouns+1noun@0.3, second: 2nouns+3plus-nouns@0.3, paper: 2.72}
C25:
  says: D3 helps on TallyQA's questions about cars.
  models: [mac]
  tests: [cars-ood]
  palette: ""
  contrasts: [{name: Cars-D3 vs base, first: cars-ind+cars-d3@0.3, second: cars-ind, paper: 5.53}]
C26:
  says: On GQA, short questions help on long ones.
  models: [mac, gpt2]
  tests: [gqa-long]
  palette: ""
  contrasts:
    - {name: short vs base, first: gqa-base+gqa-short@0.3, second: gqa-base, paper: {mac: 1.94, gpt2: 1.35}}
C27:
  says: On GQA, long questions help on short ones.
  models: [mac, gpt2]
  tests: [gqa-short]
  palette: ""
  contrasts:
    - {name: long vs base, first: gqa-base+gqa-long@0.3, second: gqa-base, paper: {mac: 0.2, gpt2: 1.63}}
C28:
  says: With little data, Vector-NMN beats MAC across mixtures of complexity.
  <<: &on-mixtures {tests: [four hop tests]}
  models: [vnmn]
  contrasts:
    - {name: "vs mac, small budget", across: [{budget: small}, {budget: small, model: mac}]}
C29:
  says: With little data, Vector-NMN depends less on the mixture than MAC.
  <<: *on-mixtures
  models: [vnmn]
  contrasts:
    - name: spread vs mac's, small budget
      sign: -1
      across: [{budget: small, of: spread}, {budget: small, of: spread, model: mac}]
C30:
  says: With much data, MAC beats Vector-NMN.
  <<: *on-mixtures
  models: [mac]
  contrasts:
    - {name: "vs vnmn, large budget", across: [{budget: large}, {budget: large, model: vnmn}]}
C31:
  says: With much data, MAC depends less on the mixture.
  <<: *on-mixtures
  models: [mac]
  contrasts:
    - name: spread, large vs small budget
      sign: -1
      across: [{budget: large, of: spread}, {budget: small, of: spread}]
C32:
  says: Growing the best mixture helps, up to a point.
  <<: *on-mixtures
  models: [mac, vnmn, vnmn-gt]
  contrasts:
    - name: the best small mixture, large vs small budget
      across: [{budget: large, of: best, chosen_at: small}, {budget: small, of: best}]
C33:
  says: True programs beat generated ones, and by more with more data.
  <<: *on-mixtures
  models: [vnmn-gt]
  contrasts:
    - {name: "vs vnmn, small budget", across: [{budget: small}, {budget: small, model: vnmn}]}
    - {name: "vs vnmn, large budget", across: [{budget: large}, {budget: large, model: vnmn}]}
    - name: that gap, large vs small budget
      across: [{budget: large, less: vnmn}, {budget: small, less: vnmn}]
C34:
  says: A mostly simple mixture is about as good as the best.
  <<: *on-mixtures
  models: [mac, vnmn]
  sign: 0
  contrasts:
    - name: simplest vs best mixture, small budget
      across: [{budget: small, of: "4:2:0"}, {budget: small, of: best}]
    - name: simplest vs best mixture, large budget
      across: [{budget: large, of: "4:2:0"}, {budget: large, of: best}]
C35:
  says: Equal thirds fall short of the best mixture for MAC, but not for Vector-NMN.
  <<: *on-mixtures
  models: [mac]
  contrasts:
    - &small-thirds
      name: best mixture vs equal thirds, small budget
      across: [{budget: small, of: best}, {budget: small, of: "2:2:2"}]
    - &large-thirds
      name: best mixture vs equal thirds, large budget
      across: [{budget: large, of: best}, {budget: large, of: "2:2:2"}]
    - {<<: *small-thirds, models: [vnmn], sign: 0}
    - {<<: *large-thirds, models: [vnmn], sign: 0}
C36:
  says: Two streams write far more exact programs than one. The paper says "over 40%".
  models: [two-stream]
  metric: program_accuracy
  contrasts:
    - {name: "exact programs vs single-stream, base", tests: [two-attributes-ood], first: *pairs, second: {train: *pairs, model: single-stream}}
    - {name: "exact programs vs single-stream, with D3", tests: [two-attributes-ood], first: *pairs-d3, second: {train: *pairs-d3, model: single-stream}}
    - {name: "exact programs vs single-stream, base", <<: *on-comparisons, first: *compare, second: {train: *compare, model: single-stream}}
    - {name: "exact programs vs single-stream, with D3", <<: *on-comparisons, first: *compare-d3, second: {train: *compare-d3, model: single-stream}}
C37:
  says: True programs beat generated ones on new combinations.
  models: [vnmn-gt]
  contrasts:
    - {name: "vs vnmn, base", tests: [two-attributes-ood], first: *pairs, second: {train: *pairs, model: vnmn}}
    - {name: "vs vnmn, with D3", tests: [two-attributes-ood], first: *pairs-d3, second: {train: *pairs-d3, model: vnmn}}
    - {name: "vs vnmn, base", <<: *on-comparisons, first: *compare, second: {train: *compare, model: vnmn}, paper: 7.84}
    - {name: "vs vnmn, with D3", <<: *on-comparisons, first: *compare-d3, second: {train: *compare-d3, model: vnmn}, paper: 9.97}
C38:
  says: One shuffled mixture beats simple questions first.
  name: shuffled vs curriculum
  varied: curriculum
  models: [film, mac]
  contrasts: &with-d3
    - {tests: [two-attributes-ood], first: *pairs-d3, second: *pairs-d3}
    - {<<: *on-comparisons, first: *compare-d3, second: *compare-d3}
C39:
  says: Long training beats early stopping.
  name: long vs short training
  varied: steps
  models: [film, mac]
  contrasts: *with-d3
C40:
  says: FiLM and MAC do worse on true programs than on text.
  name: program vs text as input, with D3
  sign: -1
  tests: [two-attributes-ood]
  contrasts:
    - {models: [film-gt], first: *pairs-d3, second: {train: *pairs-d3, model: film}}
    - {models: [mac-gt], first: *pairs-d3, second: {train: *pairs-d3, model: mac}}
C41:
  says: D3 improves each attribute on its own, the paper's sign of modularity.
  models: [vnmn-gt]
  tests: [0-hop]
  contrasts:
    - {<<: *full-base, name: "colour, 1-Hop Full vs base", among: [filter_color]}
    - {<<: *full-base, name: "size, 1-Hop Full vs base", among: [filter_size]}
    - {<<: *full-base, name: "material, 1-Hop Full vs base", among: [filter_material]}
    - {<<: *full-base, name: "shape, 1-Hop Full vs base", among: [filter_shape]}
    - {<<: *a-base, name: "colour, 1-Hop A vs base", among: [filter_color]}
    - {<<: *a-base, name: "size, 1-Hop A vs base", among: [filter_size]}
    - {<<: *a-base, name: "material, 1-Hop A vs base", among: [filter_material]}
    - {<<: *a-base, name: "shape, 1-Hop A vs base", among: [filter_shape]}
C42:
  says: Colours are easier than other attributes, and spheres than the shapes whose colours are swapped.
  models: [vnmn-gt]
  tests: [0-hop]
  contrasts:
    - name: colour vs other attributes, with 1-Hop Full
      first: {train: *full, among: [filter_color]}
      second: {train: *full, among: [filter_size, filter_material, filter_shape]}
    - name: sphere vs cube and cylinder, with 1-Hop Full
      first: {train: *full, among: ["filter_shape[sphere]"]}
      second: {train: *full, among: ["filter_shape[cube]", "filter_shape[cylinder]"]}
C43:
  says: Trained on the base set, a model fails on single attributes even with true programs.
  models: [vnmn-gt]
  tests: [0-hop]
  contrasts:
    - {name: 0-Hop vs in distribution, first: *base, second: {train: *base, test: 2-hop-a, palette: a}, sign: -1}
C44:
  says: More pretraining helps MGN.
  varied: pretraining
  models: [mgn-fixed]
  tests: [closure]
  contrasts:
    - {name: every program vs the usual sample, first: {train: clevr, pretraining: all}, second: clevr, paper: 7.39}
C45:
  says: The choice of training sample matters to MGN.
  varied: pretraining
  models: [mgn-e2e]
  tests: [closure]
  contrasts:
    - {name: larger vs the usual sample, first: {train: clevr, pretraining: 270-per-family}, second: clevr, paper: 2.16}
    - name: by family vs at random
      first: {train: clevr, pretraining: 5-per-family}
      second: {train: clevr, pretraining: "450"}
C46:
  says: The best fixed MGN beats the best end-to-end one.
  models: [mgn-fixed]
  tests: [closure]
  contrasts:
    - name: its best setting vs mgn-e2e's
      best: [pretraining, finetuning]
      first: clevr
      second: {train: clevr, model: mgn-e2e}
      paper: 6.93
C47:
  says: MGN beats earlier systems on CLOSURE.
  models: [mgn-fixed, mgn-e2e]
  tests: [closure]
  paper: 4.77
  first: clevr
  contrasts:
    - {name: vs nsvqa, second: {train: clevr, model: nsvqa}}
    - {name: vs nsvqa-reinforce, second: {train: clevr, model: nsvqa-reinforce}}
C48:
  says: MGN tells true captions from false almost perfectly.
  models: [mgn-captions]
  tests: [captions-1, captions-2, captions-3]
  contrasts: [{name: vs 100%, first: captions, sign: 0}]
