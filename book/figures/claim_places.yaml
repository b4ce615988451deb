# The chapter, and the section of it, whose figure stands behind each claim.

attribute_composition:
  base-against-d3: [C1, C37]
  comparisons: [C2]
  one-stream-or-two: [C36]
length:
  base-against-d3: [C3, C9, C19]
  answers-of-the-wrong-type: [C17]
  which-questions-help: [C4, C5, C6, C7, C8, C10, C11, C12, C13, C14, C15, C16, C20]
  how-much-to-replace: [C18]
complexity_distribution:
  every-mixture: [C28, C29, C30, C31, C32, C33, C34, C35]
design_choices:
  simple-questions-first: [C38]
  shorter-training: [C39]
  programs-as-input: [C40]
  is-the-model-modular: [C41, C42, C43]
vlm:
  three-seeds-and-three-times-the-training: [C21, C22]
mgn:
  the-seven-families: [C46, C47]
  the-sample-of-programs: [C44, C45]
  captions: [C48]
tallyqa:
  base-against-d3: [C23, C24, C25]
gqa:
  base-against-d3: [C26, C27]
