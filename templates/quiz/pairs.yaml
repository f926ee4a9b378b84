more_noise:
  ask: How do {x} compare in [noise|noise level|smoothness]?
  absent: Do {x} have [the same|a similar] [noise level|amount of noise]?|Are {x} equally [noisy|smooth|clean]?
  answers:
    more: {is: noisier|more noisy|rougher|more jagged|more jittery|less smooth, has: "more [noise|jitter|scatter]|[a higher|a greater] noise level|[stronger|heavier|larger] noise"}
    less: {is: smoother|cleaner|less noisy|quieter, has: "less [noise|jitter|scatter]|a lower noise level|weaker noise"}
    none: {is: "equally [noisy|smooth]", has: "[the same|a similar] [noise level|amount of noise]"}

more_variance:
  ask: How do {x} compare in [variance|spread|volatility|variability]?
  present: Do {x} differ in [variance|spread|volatility]?
  absent: Do {x} have [the same|a similar|equal] [variance|spread|volatility|standard deviation]?
  answers:
    more:
      is: more [volatile|variable|spread out|erratic|dispersed]
      has: a [higher|larger|greater|bigger] [variance|standard deviation|spread]|a wider [range|spread]|[more|higher|greater] [variability|volatility]|larger fluctuations
      does: "[vary|fluctuate|swing|move around] more"
    less:
      is: less [volatile|variable]|more [stable|consistent]|steadier|calmer
      has: a [lower|smaller] [variance|standard deviation|spread]|a narrower [range|spread]|[less|lower] [variability|volatility]|smaller fluctuations
      does: "[vary|fluctuate] less"
    none: {is: "equally [variable|volatile]", has: "[the same|a similar|about the same] [variance|spread|volatility]"}

more_amplitude:
  premise: Both series oscillate.|Both are periodic.
  ask: How do the amplitudes of {x} compare?
  absent: Do {x} have [the same|a similar] amplitude?
  answers:
    more: {has: "a [larger|higher|greater|bigger] amplitude|[bigger|larger|wider] [swings|oscillations]|[taller|higher] waves|stronger seasonality", does: swing more widely|oscillate more strongly}
    less: {has: "a [smaller|lower] amplitude|[smaller|narrower] [swings|oscillations]|weaker seasonality", does: swing less widely}
    none: {has: "[the same|a similar|about the same] amplitude|swings of the same size"}

more_level:
  ask: How do the [means|levels|averages] of {x} compare?
  absent: Do {x} have [the same|a similar] [mean|average|level|baseline]?
  answers:
    more: {is: "[higher|larger] on average|higher", has: "a [higher|larger|greater] [mean|average|level|baseline]|higher values", does: "[run|sit] higher"}
    less: {is: "[lower|smaller] on average|lower", has: "a [lower|smaller] [mean|average|level|baseline]|lower values", does: "[run|sit] lower"}
    none: {is: at the same level, has: "[the same|a similar|about the same] [mean|average|level]"}

more_frequency:
  premise: Both series are periodic.|Both oscillate.
  ask: How do the [periods|frequencies|cycle lengths] of {x} compare?
  present: Do {x} differ in [period|frequency]?
  absent: Do {x} [have|share] [the same|a similar] [period|frequency|cycle length|seasonal period]?|Do {x} [oscillate|repeat|cycle] at the same [rate|speed]?
  answers:
    more: {has: "a higher frequency|a [shorter|smaller] [period|cycle|wavelength]|more [cycles|peaks]|a faster [cycle|rhythm]", does: "[oscillate|cycle|repeat] [faster|more quickly|more often]"}
    less: {has: "a lower frequency|a [longer|larger] [period|cycle|wavelength]|fewer [cycles|peaks]|a slower [cycle|rhythm]", does: "[oscillate|cycle|repeat] [slower|more slowly|less often]"}
    none: {has: "[the same|a similar] [period|frequency|cycle length]", does: "[oscillate|repeat] at the same rate"}

more_slope:
  premise: Both series trend upward.|Both are growing.
  ask: How do the [slopes|trends|growth rates] of {x} compare?
  absent: Do {x} [rise|grow] at the same [rate|pace]?|Do {x} have [the same|a similar] slope?
  answers:
    more: {is: "steeper|<rising> faster", has: "a [steeper|larger|greater|higher] slope|a [steeper|stronger] trend", does: "<rise> [faster|more quickly|more steeply]"}
    less: {is: "flatter|<rising> more slowly", has: "a [gentler|smaller|lower|shallower] slope|a [flatter|weaker] trend", does: <rise> more slowly}
    none: {is: parallel|equally steep, has: "[the same|a similar] slope", does: "<rise> at the same [rate|pace]"}

more_memory:
  ask: How do {x} compare in [autocorrelation|persistence|memory]?
  answers:
    more: {is: "more [persistent|autocorrelated|predictable]", has: "[a higher|a stronger] autocorrelation|a longer memory|a larger AR coefficient"}
    less: {is: "less [persistent|autocorrelated]|closer to white noise", has: "[a lower|a weaker] autocorrelation|a shorter memory|a smaller AR coefficient"}

lead:
  premise: The two series show the same movements.|One series may be a shifted copy of the other.
  ask: What is the [timing|lead-lag|temporal] relationship between {x}?|How are {x} aligned in time?
  present: <see> a [lag|delay|time shift|time offset] between {x}?|Is one of {x} a [lagged|delayed|time-shifted] [copy|version] of the other?
  absent: Are {x} [in sync|synchronized|aligned in time|in phase|simultaneous]?
  answers:
    more:
      is: ahead of {other}|leading {other}|a leading indicator [of|for] {other}
      does: lead {other}|[move|turn|react] before {other}|precede {other}|anticipate {other}
    less:
      is: behind {other}|lagging[| behind] {other}|a [lagged|delayed] [version|copy] of {other}
      does: lag[| behind] {other}|follow {other}[| with a delay]|trail {other}|[move|react] after {other}
    none: {is: in sync|synchronized|aligned|in phase, has: "no [lag|delay] between them", does: "move [at the same time|simultaneously|in step]"}

influence:
  ask: What is the [causal|Granger-causal|predictive] relationship between {x}?|Which way does the [influence|causality|Granger causality] run between {x}?
  present: <see> [Granger causality|a causal link|a lagged dependence] between {x}?|Does either of {x} help to [predict|forecast] the other?
  answers:
    more:
      is: driving {other}|a [cause|driver|predictor] of {other}|useful for [predicting|forecasting] {other}
      does: "[Granger-cause|Granger cause|granger cause] {other}|[drive|cause|influence|affect] {other}|help to [predict|forecast] {other}"
    less:
      is: "[driven|caused|Granger-caused|influenced|predicted] by {other}"
      does: "[respond|react] to {other}|depend on [the past of|past values of] {other}"
    none: {label: "Neither [causes|drives|Granger-causes] the other|No Granger causality", is: independent|unrelated|not causally related, has: "no [causal link|influence on each other|Granger causality]"}

correlation:
  ask:
    - <describe> the [relationship|correlation|association|link] between {x}?
    - How [are {x} [related|correlated]|do {x} move relative to each other]?
    - What is the [sign of the |]correlation between {x}?
  present: Are {x} [correlated|related|linked|associated]?|<see> a [relationship|correlation|connection] between {x}?
  answers:
    up:
      label: Positive|Positively|Direct|Strong positive|Close to [1|+1]|When one rises, so does the other
      is: "[positively|directly] [correlated|related]"
      has: a [|strong ]positive [correlation|relationship]
      does: move [together|in the same direction|in tandem]|rise and fall together|track each other
    down:
      label: Negative|Negatively|Inverse|Strong negative|Close to -1|When one rises, the other falls
      is: "[negatively|inversely] [correlated|related]|anti-correlated|mirror images"
      has: "[a negative|a strong negative|an inverse] [correlation|relationship]"
      does: move in opposite directions|mirror each other|move against each other
    none:
      label: None|Zero|No correlation|Not at all|Close to [0|zero]
      is: uncorrelated|unrelated|independent|not [correlated|related]
      has: no <clear>[correlation|relationship]|nothing to do with each other
      does: move independently

likeness:
  premise: Ignore differences of scale and offset.|Leave the noise aside.|The units may differ.
  ask: How [similar|alike] are {x}[| in shape]?|How do the [shapes|patterns] of {x} compare?
  present: Do {x} [look alike|look similar|match|resemble each other]?|Could {x} be [measurements of the same thing|the same signal][| apart from noise and scale]?
  answers:
    some:
      label: Very similar|Nearly identical|The same shape
      is: similar[| in shape]|alike|essentially the same
      has: "[the same|a similar|a common] [shape|pattern|underlying pattern|underlying signal]"
      does: "[follow|share] the same [pattern|shape]"
    none:
      label: Very different|Not similar|Different shapes
      is: different[| in shape]|dissimilar|not [alike|similar]
      has: "[different|unrelated|distinct] [shapes|patterns]|little in common"
      does: follow different patterns

copy_kind:
  ask:
    - How [is one of {x} obtained from the other|are {x} related|do {x} differ]?
    - "[Which|What] [transformation|operation|change] [turns one of {x} into the other|relates {x}]?"
  answers:
    scaled:
      label: Scaling|A change of [scale|amplitude|gain]|Multiplication by a positive factor|One is a [scaled|stretched|amplified] [copy|version] of the other
      is: "[scaled|rescaled] [versions|copies] of each other|a [scaled|rescaled] [version|copy] of {other}"
      has: the same shape but [a different|another] [amplitude|scale]
    offset:
      label: A vertical [shift|offset]|Adding a constant|A constant offset|One is the other plus a constant
      is: offset by a constant|a vertically shifted [version|copy] of {other}
      has: the same shape [at different levels|but a different mean]
    delayed:
      label: A time [shift|lag]|A delay|A lag|One is a [delayed|lagged] [copy|version] of the other
      is: shifted in time|[lagged|time-shifted] [versions|copies] of each other
      has: the same shape with a [delay|lag]
    flipped:
      label: A sign flip|Inversion|Negation|One is the other [upside down|flipped|inverted]
      is: mirror images|[flipped|inverted] [versions|copies] of each other|[a flipped|an inverted|an upside-down|a mirrored] [version|copy] of {other}
      has: opposite signs
    none:
      label: None|No relation|They are unrelated
      is: unrelated|completely different|unrelated to {other}
      has: different shapes

same_distribution:
  ask: How do the [distributions|statistical properties|generating processes] of {x} compare?
  present: "[Could|Do] {x} come from the same [distribution|process|source]?"
  answers:
    some:
      is: statistically [alike|indistinguishable]|identically distributed|[drawn|sampled] from the same distribution
      has: the same [distribution|underlying distribution|statistical properties|generating process]
    none:
      is: statistically different|[drawn|sampled] from different [distributions|processes]
      has: different [distributions|underlying distributions|statistical properties|generating processes]
