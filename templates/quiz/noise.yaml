noisiness:
  ask: How [noisy|clean|smooth] is {x}?|<describe> the [noise level|amount of noise|signal quality] [of|in] {x}?
  present: <see> [much|a lot of|significant|substantial|heavy] [noise|jitter|scatter] in {x}?|Does {x} need [smoothing|denoising|filtering]?
  answers:
    some:
      label: High noise|Very noisy|A lot of noise|Heavy noise
      is: "[|very |quite ]noisy|jagged|rough|jittery|buried in noise"
      has: "[a lot of|heavy|substantial|strong|significant] [noise|scatter|jitter]|a high noise level|a [low|poor] signal-to-noise ratio"
    none:
      label: Low noise|Very clean|Hardly any noise|Negligible noise
      is: "[|very |quite ]clean|[almost|nearly] [noise-free|noiseless]|free of jitter"
      has: "[little|almost no|hardly any|very little|negligible] [noise|scatter|jitter]|a low noise level|a [high|good] signal-to-noise ratio"

process:
  topic: "[kind|type] of [process|noise]|underlying process|generating process|dynamics"
  ask:
    - "[Which|What] [stochastic |random |][process|model] [most likely generated|<best>|could have produced|is behind] {x}?"
    - <kind> [process|noise|random process|randomness] [is {x}|does {x} resemble|does {x} come from]?
  answers:
    white:
      label: White noise|Gaussian white noise|IID noise|Independent noise|Pure noise
      is: "[|just |pure |Gaussian ]white noise|a white noise process|[iid|i.i.d.|uncorrelated] noise|a sequence of independent draws"
      does: "[look like|resemble|behave like] white noise"
    red:
      label: AR(1)|A stationary AR(1) process|Autoregressive|Mean-reverting process|Correlated noise
      is: a [stationary|mean-reverting] [autoregressive|AR(1)|autocorrelated] process|autocorrelated but [stationary|mean-reverting]|an Ornstein-Uhlenbeck process
      does: "[look like|resemble|behave like] a stationary autoregression"
    walk:
      label: Random walk|A random walk|Brownian motion|A unit-root process|Integrated noise
      is: a random walk|a random walk[| process]|Brownian motion|a cumulative sum of random steps|integrated of order one
      has: a unit root|a stochastic trend
      does: "[look like|resemble|behave like|follow] a random walk"

structure:
  present:
    - <see> [any|some] [structure|pattern|signal|predictability] in {x}?
    - "[Can|Could] [the past of {x} help to predict its future|{x} be forecast better than by its mean]?"
  absent:
    - Is {x} [|just |only |pure |likely to be |consistent with ][white noise|white noise|random noise|a white noise process]?
    - Would {x} pass a [white noise|Ljung-Box|randomness] test?
    - "Suppose these are the residuals of a model. [Do they look like|Are they] white noise?"
  answers:
    some:
      is: structured|predictable|not [white noise|purely random]|more than noise
      has: "[some|clear] structure|a <clear>pattern|an underlying signal|serial dependence"
    none:
      is: "[purely|completely|just] random|[just|pure|only] noise|white noise|unpredictable|patternless"
      has: no <clear>[structure|pattern|signal]|nothing but noise

reversion:
  present: <see> mean reversion in {x}?|After a shock, does {x} [come back|return] to its [mean|average|usual level]?
  answers:
    some:
      is: mean-reverting|mean reverting|anchored to a fixed level|pulled back to its mean
      has: mean reversion|a fixed long-run mean
      does: "[revert|return|come back|tend to return] to [its|the] [mean|average]|keep crossing its mean"
    none:
      is: not mean-reverting|drifting freely
      has: no mean reversion|no fixed level
      does: "[wander|drift] [off|away][| without returning]|not [revert|return] to [its|the] mean"

autocorrelation:
  subject: the [lag-1 |lag-one |first-order |serial |]autocorrelation|the correlation between [consecutive|successive|neighboring|adjacent] [values|points|observations]|the ACF at lag 1
  ask:
    - <describe> the [lag-1 autocorrelation|autocorrelation|serial correlation|autocorrelation at lag 1] of {x}?
    - What is the [sign of the|most likely] [lag-1 autocorrelation|autocorrelation at lag one|first autocorrelation|AR(1) coefficient] of {x}?
    - How are [consecutive|successive|neighboring|adjacent] [values|observations|points] of {x} [related|correlated]?
  present: Is {x} [autocorrelated|serially correlated]?|Does each value of {x} depend on the [previous one|one before]?|<see> [autocorrelation|serial dependence|memory] in {x}?
  absent: Are the [values|observations] of {x} [independent|uncorrelated][| of each other| over time]?
  answers:
    up:
      label: Positive|Positively|High values [follow|tend to follow] high values|Persistent|Red noise|[About|Around] 0.[7|8]
      is: "[|strongly |clearly ]positive|high and positive|well above zero"
      has: "[|strong ]positive [autocorrelation|serial correlation]|long runs above and below the mean|persistence"
    down:
      label: Negative|Negatively|High values [follow|tend to follow] low values|Alternating|[About|Around] -0.[7|8]
      is: "[|strongly |clearly ]negative|well below zero"
      has: "[|strong ]negative [autocorrelation|serial correlation]|values that [alternate|zigzag|flip] from step to step"
    none:
      label: Zero|None|Not at all|Uncorrelated|Independent|White noise|[About|Around] 0
      is: "[close to|near|about|roughly] zero|negligible|absent"
      has: no <clear>[autocorrelation|serial correlation|memory]|independent values

arma:
  premise: The series is stationary.|Think about its ACF and PACF.
  ask:
    - "[Which|What] [ARMA |ARIMA |Box-Jenkins |][model|process] [fits|<best>|most likely generated|would you choose for] {x}?"
    - What would the [ACF|autocorrelation function|correlogram] of {x} suggest?
  answers:
    ar:
      label: AR(1)|AR|Autoregressive|An autoregressive [model|process]|The ACF [decays gradually|tails off]
      is: an [AR(1)|AR|autoregressive] process|autoregressive
      has: an autocorrelation that [decays gradually|tails off]
    ma:
      label: MA(1)|MA|Moving average|A moving average [model|process]|The ACF cuts off after lag 1
      is: an [MA(1)|MA] process|a moving average process
      has: an autocorrelation that cuts off after [lag 1|one lag]
    none:
      label: White noise|ARMA(0,0)|Neither|The ACF is zero at all lags
      is: white noise
      has: no autocorrelation at any lag

distribution:
  subject: the [noise|distribution|histogram|distribution of the values]
  ask: <kind> [distribution|noise] [does {x} have|do the values of {x} follow]?|What would a histogram of {x} look like?|How are the values of {x} distributed?
  answers:
    gaussian: {label: Gaussian|Normal|A bell curve, is: Gaussian|normal|bell-shaped, has: "[Gaussian|normally distributed] noise"}
    uniform: {label: Uniform|Flat|Evenly spread, is: uniform|flat between two bounds, has: "[uniform|uniformly distributed] noise"}
    heavy: {label: Heavy-tailed|Fat-tailed|Student's t, is: "[heavy|fat]-tailed on both sides", has: "[heavy|fat] tails on both sides|extreme values in both directions"}
    skewed: {label: Skewed|Right-skewed|Exponential, is: "skewed[| to the right]|asymmetric|lopsided", has: a long upper tail only|positive skew}

noise_mixing:
  premise: The series is a signal with noise.
  subject: the [noise|error|scatter|random part]
  ask: How does the noise [enter|combine with the signal in|relate to the level of] {x}?|<kind> [noise|error model] does {x} have?
  answers:
    additive:
      label: Additive|Additive noise|Signal plus noise
      is: additive|independent of the [level|signal]|the same size at every level|added to the signal
      has: additive noise
    multiplicative:
      label: Multiplicative|Multiplicative noise|Signal times noise
      is: multiplicative|proportional to the [level|signal]|larger where the level is higher
      has: multiplicative noise|noise that scales with the level

variance:
  topic: change in [variance|volatility]
  premise: Ignore any trend.|Compare the first half with the second.
  subject: the variance|the variance|the [volatility|spread|variability|noise|noise level|scatter|standard deviation|jitter|dispersion]
  ask:
    - How does the [variance|volatility|spread|variability|noise level|scatter] [of|in] {x} [change|evolve|behave|develop]<over>?
    - What happens to the [variance|volatility|spread|noise|size of the fluctuations] [of|in] {x}<over>?
    - <describe> the [variance|volatility|variability] of {x}<over>?
  present: Does the [variance|volatility|spread|noise level] of {x} [change|vary|shift]<over>?|Is {x} [heteroscedastic|heteroskedastic]?
  absent: Is the [variance|volatility|spread|noise level] of {x} <steady><over>?|Is {x} [homoscedastic|homoskedastic|equally noisy throughout]?
  answers:
    up:
      label: Increase|Increasing|It gets [noisier|more volatile|more erratic|choppier]|It fans out|The second half is [noisier|more volatile]
      is: <rising>|getting [bigger|larger|wider]|[higher|larger|greater] [at the end|in the second half|later on]
      has: "[increasing|growing|rising] [variance|volatility|noise]|a widening spread"
      does: <rise><over>|widen|get [bigger|larger|stronger]
    down:
      label: Decrease|Decreasing|It gets [calmer|quieter|less noisy|less volatile|steadier]|It [settles|calms] down|The first half is [noisier|more volatile]
      is: <falling>|getting [smaller|narrower]|[higher|larger|greater] [at the start|in the first half|early on]
      has: "[decreasing|shrinking|falling] [variance|volatility|noise]|a narrowing spread"
      does: <fall><over>|[narrow|shrink]|get [smaller|weaker]|die down
    none:
      label: Constant|No change|Homoscedastic|Both halves are equally noisy
      is: <roughly><steady>
      has: "[a constant|a stable|a steady] [variance|spread|noise level]|constant volatility"
      does: "[stay|remain] <roughly><steady>|not change"

clustering:
  present: <see> [volatility clustering|ARCH effects|bursts of volatility] in {x}?|Would a GARCH model suit {x}?
  ask: <describe> the volatility of {x}?
  answers:
    some:
      is: bursty|calm at some times and turbulent at others
      has: volatility clustering|[bursts|clusters|episodes] of high [volatility|variance|noise]|alternating [calm|quiet] and [turbulent|noisy] [periods|spells]
    none:
      is: equally [noisy|volatile] throughout|homoscedastic
      has: no volatility clustering|[constant|uniform|even] [volatility|variance]

instability:
  ask:
    - "[What, if anything, makes|What makes] {x} [non-stationary|nonstationary]?"
    - Why [is {x} not stationary|might {x} fail a stationarity test]?
    - "[Which|What] [feature|property] of {x} [violates|breaks|rules out] stationarity[|, if any]?"
    - What [should be done|would you do|is needed] to make {x} stationary?
  absent: Is {x} [stationary|weakly stationary|covariance stationary]?
  answers:
    trend: {label: A trend|Trend|A steadily drifting mean|Remove the trend|Detrending, has: "a [|deterministic |steady ]trend"}
    variance: {label: Changing variance|Heteroscedasticity|Non-constant variance|Stabilize the variance, has: "a [changing|time-varying|non-constant] [variance|spread]"}
    cycle: {label: Seasonality|A cycle|Seasonal differencing|Remove the seasonality, has: seasonality|a <cycle>}
    shift: {label: A level shift|A structural break|A jump in the mean, has: "a [sudden |][level shift|jump in the mean|structural break]"}
    walk: {label: A unit root|A random walk|A stochastic trend, has: a unit root, is: a random walk}
    none: {label: "Nothing|Nothing, it is [already |]stationary|None", is: "[|already ]stationary", has: a constant mean and variance}

stationarity:
  ask: <describe> the stationarity of {x}?|What would a [stationarity|unit-root|KPSS] test say about {x}?
  present:
    - Is {x} [|<likely>][stationary|stationary|weakly stationary|covariance stationary|a stationary process]?
    - "[Are the mean and variance|Are the statistical properties] of {x} <steady><over>?"
    - Could [I|you|we] fit an ARMA model to {x} [as it is|without differencing or transforming it]?
  absent: Does {x} need [differencing or another transformation|to be transformed] [to become stationary|before modeling]?
  answers:
    some:
      is: stationary|stationary|[weakly|covariance] stationary|statistically stable
      has: a [constant|stable] mean and variance|stable statistics
      does: "[look|appear|seem] stationary|behave the same [throughout|at all times]"
    none:
      is: non-stationary|nonstationary|not stationary|statistically unstable
      has: a mean or variance that changes<over>|time-varying statistics
      does: "[look|appear|seem] non-stationary|change its [behavior|character]<over>"

mean_change:
  subject: the [mean|average|level|baseline|mean level|running average]
  ask: <describe> the [mean|average level|baseline] of {x}<over>?
  present: Does the [mean|average|level|baseline] of {x} [change|move|vary|shift]<over>?
  absent: Is the [mean|average|level|baseline] of {x} <steady><over>?
  answers:
    some: {is: changing|time-varying|not constant|unstable, has: "a [changing|moving|shifting] [mean|baseline]", does: "[change|move|vary]<over>"}
    none: {is: <roughly><steady>, has: "a [constant|stable|fixed] [mean|baseline]", does: "[stay|remain] <steady>|not change"}
