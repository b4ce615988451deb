# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # MGN: do graphs help on CLOSURE?
#
# CLOSURE (Bahdanau et al., 2019) asks questions that are made of CLEVR's parts, in seven
# arrangements that CLEVR never has. The Multimodal Graph Network of Saqur and Narasimhan (2020) turns
# the question and the scene into graphs, matches them, and gives the result to NS-VQA's parser. They
# report that this generalises better. We train on `clevr` alone, test on `closure`, and then ask
# whether D3 helps there, which neither paper tried.
#
# **We had only that paper's abstract, appendices and code**, and not its main text. What they leave
# open is [our reading](../book/departures.md).

# %% tags=["parameters", "hide-input"] mystnb={"code_prompt_show": "Show the parameters"}
scale = "book"  # smoke, book or paper
seeds = None  # such as 0,1,2; by default those of the stored runs, or only 0 at smoke scale
models = None  # such as mgn-e2e,mac; by default the study's. The blind model is always added
vision = None  # objects (detected scene graphs, the default below paper scale) or scene
device = "auto"
data = None  # a CoGenT download, in place of our scenes and renders
runs = "runs"  # searched before the shipped records; new runs are written here
max_minutes = 15  # stop rather than train for longer than this
steps = None  # on programs, for MGN. This and the next three are by default the scale's
train_size = None
lr = None
batch_size = None
recipe = None  # converge or fixed; by default the stored runs', or converge for new ones
pretraining = None  # the questions that come with programs: such as 4500, 50-per-family or all
finetuning = None  # steps of REINFORCE
backbone = None  # for resnet: resnet18, resnet50, resnet101 or a .safetensors file
generator = None  # for nsvqa, such as single-stream
typed = False  # for nsvqa: generate only well-typed programs
fraction = 0.3  # the share of the base set that is replaced
base = None  # a set by name, or a YAML file; by default clevr
d3_sets = None  # the sets to mix in; by default clevr-simple
tests = None  # by default those of the base set
# Giving models, base, d3_sets or tests leaves out the side experiments.

# %% tags=["hide-input"]
import d3core
from d3core.analysis.display import Gallery, Table
from d3core.pages import mgn, mgn_graphs
from d3core.studies.records import stored_benchmark

parameters = dict(
    scale=scale,
    seeds=seeds,
    models=models,
    vision=vision,
    device=device,
    data=data,
    steps=steps,
    train_size=train_size,
    lr=lr,
    batch_size=batch_size,
    recipe=recipe,
    pretraining=pretraining,
    finetuning=finetuning,
    backbone=backbone,
    generator=generator,
    typed=typed,
    fraction=fraction,
    base=base,
    d3_sets=d3_sets,
    tests=tests,
)

# %% [markdown]
# ## The design
#
# The parameters above change this [experiment](../book/manual/experiments.md). Edit it, and a copy of
# this notebook is a new one.

# %%
experiment = d3core.Experiment(
    name="mgn",
    models=["mgn-fixed", "mgn-e2e", "nsvqa"],
    base="clevr",
    d3_sets=["clevr-simple"],
    fractions=[0.3],
)
plan = d3core.plan_study(experiment, **parameters)
Table({"training set": map(str, plan.mixes)})

# %% [markdown]
# A run draws scenes, asks questions about them, and mixes the sets. Here is the last mix, in small:

# %%
mix = plan.mixes[-1]
scenes = d3core.sample_scenes(100, palette="a", objects=mix.base.objects)
asked = d3core.sample_mix(mix, scenes, 500)
Table({"question": asked.text(row), "answer": asked.answer(row)} for row in range(6))

# %% [markdown]
# This trains whichever runs are neither in `runs` nor shipped with the book.

# %%
study = d3core.compare_study(plan, runs=runs, device=device, max_minutes=max_minutes)
study.setting()

# %% tags=["hide-input"]
study.examples()

# %% [markdown]
# ## Three graphs
#
# Rules on spaCy's tokens find each *mention* of an object. In the text's graph, Gs, a mention is a
# head (a large dot) joined to its words, and a relation or a match links two heads.

# %% tags=["hide-input"]
scenes = d3core.sample_scenes(40, objects=(4, 4))
asked = d3core.sample_questions("closure", scenes, 14)[:1]
question, row = asked.text(0), asked.scene_rows[0]
Gallery([("closure", scenes, asked)])

# %%
mgn_graphs.draw(d3core.text_graph(question))

# %% [markdown]
# The scene's graph, Gt, comes from writing its objects out as phrases and parsing those. It has no
# links: each node carries its object's position.

# %%
mgn_graphs.draw(d3core.scene_graph(scenes, row))

# %% [markdown]
# Gu is their union, here with every mention joined to every object. A pair *fits* if the object has
# all that the mention states. All three are networkx graphs, which `networkx.write_graphml` saves.

# %%
mgn_graphs.draw(d3core.joint_graph(question, scenes, row, connect=True))

# %% [markdown]
# ## The models
#
# A node starts as spaCy's vector for its word, or the mean of a head's words, with the position.
# One graph isomorphism network (Xu et al., 2019), or GIN, of two layers embeds the nodes of both graphs,
# as $H_s$ and $H_t$. The *correspondence* and the *joint embedding* are then
#
# $$
# \begin{aligned}
# \Phi &= \operatorname{softmax}(H_s H_t^\top), \\
# g &= \operatorname{mean}\, \operatorname{MLP}([H_s; \Phi H_t]).
# \end{aligned}
# $$
#
# The parser reads $g$ with every word, and its program runs on the scene graph. It is *pretrained* on
# the programs of 50 questions from each family. Then REINFORCE *fine-tunes* it on the answers of
# other questions.
#
# | Model | How it learns |
# |---|---|
# | `mgn-fixed` | The GIN first learns to give each mention's weight to the objects that fit it, and is then frozen. |
# | `mgn-e2e` | The GIN learns with the parser throughout, from the parser's loss plus that same one. |
# | `nsvqa-reinforce` | The same parser, programs and fine-tuning, with no graphs. |
# | `nsvqa` | The same parser with no graphs and no fine-tuning, and a fresh program for every example. |
#
# In distribution they score as follows (%). A mention is *linked* if it fits exactly one object of the
# scene graph, and $\Phi$ gives that object the most weight.

# %% tags=["hide-input"]
mgn.competence(study)

# %% tags=["hide-input"]
mgn.correspondence_question(study)

# %% [markdown]
# Each column below is the percentage of a mention's weight that goes to each object. A star marks a
# pair that fits.

# %% tags=["hide-input"]
mgn.correspondence(study)

# %% [markdown]
# ## The seven families
#
# Bars are means over the seeds, with 95% intervals, and every panel but the first uses palette B.
# `closure` is the mean of the seven. The diamonds are the nearest rows of MGN's Table 7.

# %% tags=["hide-input"]
mgn.by_family(study)

# %% tags=["hide-input"]
mgn.differences(study)

# %% [markdown]
# Here a program that fails gives no answer, and counts as wrong. The published executor guesses
# instead, so *with guesses* gives each such question the chance of a random answer of the right type. That
# is the figure to set beside the paper's. *No fit answer* is the share of failed programs and of
# answers of the wrong type.

# %% tags=["hide-input"]
mgn.failures(study)

# %% tags=["finding", "remove-input"]
study.finding("closure")

# %% [markdown]
# ## Is the parser too small?
#
# The parser of `nsvqa` again, at its published size. It trains until 99% of each type of held-out `clevr`
# program is exact, so nothing about it is chosen on CLOSURE. A row is a run, and the last two columns are on `closure` (%).

# %% tags=["hide-input"]
study.side("published-size", lambda side: mgn.parser_sizes(study, side))

# %% tags=["finding", "remove-input"]
study.finding("published-size")

# %% [markdown]
# ## The sample of programs
#
# A row gives the sample, and the steps of fine-tuning. Pretraining always takes the same number of
# steps, so a small sample is repeated, and `all` repeats nothing. `450` is drawn at random, and is as
# large as `5-per-family`.

# %% tags=["hide-input"]
samples = ("random-programs", "few-programs", "closure", "more-programs", "every-program")
mgn.by_training(study, *samples)

# %% tags=["finding", "remove-input"]
study.finding("samples")

# %% [markdown]
# ## The length of fine-tuning
#
# The usual sample leaves REINFORCE almost nothing to correct, so this uses the smallest.

# %% tags=["hide-input"]
mgn.by_training(study, "no-finetuning", "few-programs", "long-finetuning")

# %% tags=["finding", "remove-input"]
study.finding("finetuning")

# %% [markdown]
# ## Real questions
#
# The stored runs, which read only our wording in training, answer the authors' own questions about
# our renders of the real scenes (CLEVR and CLOSURE; CC BY 4.0). The CLOSURE sample has 36 questions of
# each family. These are the first three seeds. Each cell is the mean accuracy, and then each seed's.

# %% tags=["hide-input"]
mgn.real_questions(stored_benchmark("real-questions"))

# %% tags=["finding", "remove-input"]
study.finding("real-questions")

# %% [markdown]
# ## Captions
#
# `mgn-captions` puts a sigmoid on $g$, and learns from true and false captions on palette A, with no
# reference matches. `blind` is the text-only baseline. The graph-free one is `mac`, on the detected
# objects, with half as many examples again.

# %% tags=["hide-input"]
study.side("captions", lambda _: mgn.captions(study))

# %% [markdown]
# Each kind of caption, with its share of the test and the classifier's accuracy on it (%):

# %% tags=["hide-input"]
study.side("captions", mgn.caption_errors)

# %% tags=["finding", "remove-input"]
study.finding("captions")

# %% [markdown]
# ## Does D3 help on CLOSURE?
#
# `clevr-simple` has CLEVR's commonest forms, with at most one relation or match, and none of CLOSURE's.
# It takes its share of the questions and of the programs. These are the gains in points, with 95%
# intervals.

# %%
scores = study.scores().query("palette == 'b'")
study.contrast(scores.query("fraction > 0"), scores.query("fraction == 0"))

# %% [markdown]
# And family by family:

# %% tags=["hide-input"]
mgn.d3_gains(study)

# %% [markdown]
# And with the D3 paper's own simple set:

# %% tags=["hide-input"]
study.side("one-hop", lambda side: side.gains())

# %% tags=["finding", "remove-input"]
study.finding("d3")

# %% [markdown]
# ## Run it yourself
#
# `d3 study mgn --runs runs` trains every run of this page, in about five core-hours on an old processor, and
# the [manual](../book/manual/development.md) has the command for the real questions. To see how few of
# CLOSURE's own questions it takes to teach the seven families:
#
# ```sh
# d3 notebook mgn -p models mgn-e2e -p d3_sets closure -p fraction 0.02 -p seeds 0 -p vision scene --out few-shot.ipynb
# ```

# %% tags=["hide-cell"]
study.provenance()
