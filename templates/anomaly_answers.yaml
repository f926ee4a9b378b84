# The answers of the task `anomaly`, one phrase on each line, in the syntax of templates/phrases.py.
none: |
  No anomalies detected.
  [Nothing stands out|I see nothing abnormal|Nothing looks wrong] [in this window|here|at any step].
  [The data|The recording|The whole window] [looks normal|behaves normally|appears clean][ throughout| from start to finish|].
  There is no [anomaly|fault|irregularity] to [report|flag].
one: |
  Anomaly detected at {places}.
  [Something is wrong|The data is abnormal|Behaviour departs from normal] at {places}[.|, and nowhere else.]
  I would [flag|investigate|check] {places}. The rest [looks normal|seems fine].
  There is one [anomaly|incident|irregularity], at {places}.
several: |
  Anomalies detected at {places}.
  [Something is wrong|The data is abnormal|Behaviour departs from normal] at {places}[.|, and nowhere else.]
  I would [flag|investigate|check] {places}. The rest [looks normal|seems fine].
  There is more than one [anomaly|incident|irregularity]: {places}.
one_described: |
  There is {places}.
  I [see|find|notice] {places}. [Otherwise|Apart from that,] the data [looks normal|is unremarkable].
  One thing [stands out|looks wrong|needs attention]: {places}.
several_described: |
  I [see|find|notice] {places}.
  [These stand out|These look wrong|These need attention]: {places}.
  The window [has|shows|contains] {places}. The rest [looks normal|is unremarkable].

spike: |
  [a spike|a sharp outlier|a brief, abrupt excursion|an isolated blip]
level_shift: |
  [a temporary shift|a displaced stretch|an abrupt offset]
noise_burst: |
  [a burst of noise|a spell of erratic values|heavy jitter]
stuck: |
  [a stuck reading|a frozen value|a flat line]
amplified: |
  [an exaggerated swing|unusually wide movement|a stretch of inflated amplitude]
