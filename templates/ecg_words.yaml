# All the words that a teacher's ECG report may use. Any other word sends the reply back.

# Outside the citation of a finding. No choice of these may state, deny, place, date or grade a finding, so there
# is no negation and no anatomy. A word that could do so, such as "underlying", is allowed only within a phrase.
# Every word may take a plural s.
neutral: >-
  a, an, the, this, these, that, it, its, they, their, them, there, which, who, whose, each, both, and, also, as well as, with,
  of, in, on, at, to, for, by, about, around, approximately, along, alongside, together, while, here, overall, finally,
  in addition, is, are, has, have, ECG, EKG, electrocardiogram, tracing, recording, recorded, was recorded, study, result, report,
  resting, at rest, lead, patient, adult, year-old, year, aged, age, sex, height, weight, cm, kg, heart rate, rate, rhythm,
  underlying rhythm, beats per minute, bpm, measured, finding, feature, pattern, picture, these changes, main, principal, key,
  most important, notable, summary, impression, conclusion, interpretation, highlight, show, shown, showing, demonstrate, reveal,
  record, seen, found, noted, present, identified, accompanied, combination, combined, include, including, mean, meaning,
  indicate, indicating, reflect, reflecting, describe, represent, representing, refer, point, pointing, signify, in plain terms

# Only in a sentence that names no finding, since next to one they could weaken it.
advice: >-
  or, as, so, therefore, be, should, would, can, may, could, will, taken, significance, interpreted, read, judged, weighed, best,
  clinical, clinically, clinician, context, correlation, correlated, assessment, assessed, review, reviewed, evaluation,
  further assessment, further evaluation, follow-up, prompt, comparison, compared, advisable, advised, recommended,
  recommendation, appropriate, warrant, warranted, merit, need, call, help, helpful, useful, clarify, echocardiography,
  repeat ECG, clinical history, any symptom, any medication, any earlier ECG, any earlier tracing, any previous ECG

# Only as the label of a line, with a colon and then a finding.
labels: >-
  Axis, Conduction, Repolarisation, Repolarization, Morphology, QRS, QRS complex, ST segment, T wave, ST-T, Interval, Voltage,
  Chamber, Myocardium, Other, Other finding, Additional finding

# Each citation of an uncertain finding needs one of these, and no other finding may have one.
hedges: >-
  possible, possibly, possibility, suspected, questionable, uncertain, remains uncertain, remain uncertain, unconfirmed,
  cannot be confirmed, needs confirmation, need confirmation

# These may be added to the wording of a finding, or left out of it.
fillers: >-
  a, an, the, of, in, is, are, that, which, with, for, and, present, pattern, change, wave, segment, complex, interval,
  myocardial, lead, wall

sexes:
  male: man, male, he, his
  female: woman, female, she, her

# For a statement that matches a key in full: what it means, as a noun phrase, and then any other names for it.
# The keys are regular expressions for PTB-XL's statements. Any other statement can only be named.
findings:
  normal ECG: [a reassuring tracing with no abnormality]
  sinus rhythm: [a heartbeat set by the heart's natural pacemaker]
  sinus tachycardia: [a fast heartbeat set by the heart's natural pacemaker]
  sinus bradycardia: [a slow heartbeat set by the heart's natural pacemaker]
  sinus arrhythmia: ["variation in the pace of the heart's natural pacemaker, often with breathing"]
  atrial fibrillation: ["disorganised activity of the upper chambers, which raises the risk of stroke"]
  atrial flutter: ["a rapid, organised circuit in the upper chambers"]
  supraventricular arrhythmia: [an abnormal rhythm that starts above the ventricles]
  supraventricular tachycardia: [a fast rhythm that starts above the ventricles]
  paroxysmal supraventricular tachycardia: [episodes of a fast rhythm that starts above the ventricles]
  normal functioning artificial pacemaker:
    [an implanted device that paces the heart as intended, normally functioning artificial pacemaker]
  ventricular premature complex: [an early beat from the lower chambers]
  atrial premature complex: [an early beat from the upper chambers]
  premature complex\(es\): [beats that come earlier than expected, premature complexes]
  bigeminal pattern .*: [an early beat after each regular beat, bigeminal pattern]
  trigeminal pattern .*: [early beats that recur in a fixed pattern, trigeminal pattern]

  old \w+ myocardial infarction: [scarring of the heart muscle from a past heart attack]
  acute \w+ myocardial infarction: [fresh damage to the heart muscle from a heart attack]
  (\w+ )?myocardial infarction: [damage to the heart muscle from a loss of its blood supply]
  non-specific ischemic: [a reduced blood supply to the heart muscle, non-specific ischemic changes]
  ischemic in \w+ leads: [a reduced blood supply to that part of the heart muscle]
  subendocardial injury in \w+ leads: [injury to the inner layer of the heart muscle]
  ST-T changes compatible with ventricular aneurysm: [a pattern seen when a scarred part of the ventricle bulges]
  Q waves present: ["an initial downward deflection of the QRS complex, which has several causes"]

  (left ventricular|right ventricular|septal) hypertrophy: [thickening of that part of the heart muscle]
  voltage criteria \(QRS\) for left ventricular hypertrophy:
    - large QRS voltages, which do not by themselves prove a thickened muscle
    - voltage criteria for left ventricular hypertrophy
  left atrial overload/enlargement:
    [a strained or enlarged left upper chamber, left atrial overload or enlargement, left atrial enlargement]
  right atrial overload/enlargement:
    [a strained or enlarged right upper chamber, right atrial overload or enlargement, right atrial enlargement]

  first degree AV block|prolonged PR interval: [slow conduction between the atria and the ventricles]
  second degree AV block: [a failure of some atrial impulses to reach the ventricles]
  third degree AV block: [a failure of all atrial impulses to reach the ventricles]
  complete left bundle branch block: [late activation of the left ventricle by a slower route]
  complete right bundle branch block: [late activation of the right ventricle by a slower route]
  incomplete left bundle branch block: [a slight delay in the activation of the left ventricle]
  incomplete right bundle branch block: [a slight delay in the activation of the right ventricle]
  left (anterior|posterior) fascicular block: [interrupted conduction in a branch of the pathway to the left ventricle]
  non-specific intraventricular conduction disturbance \(block\):
    [slow spread of the impulse through the ventricles, non-specific intraventricular conduction disturbance]
  Wolf-Parkinson-White syndrome:
    [early activation of the ventricles through an extra pathway, Wolff-Parkinson-White syndrome]
  long QT-interval: [slow electrical recovery of the ventricles after each beat, prolonged QT interval]

  non-diagnostic T abnormalities|non-specific (ST changes|ST depression|ST elevation|T-wave changes):
    ["altered electrical recovery after each beat, with no particular cause"]
  T-wave abnormality|inverted T-waves|low amplitude T-waves: [altered electrical recovery of the ventricles]
  digitalis-effect: [changes in electrical recovery that are typical of digitalis drugs]
  electrolytic disturbance or drug \(former EDIS\):
    [an influence of blood salts or medication on the tracing, electrolyte disturbance or drug effect]
  abnormal QRS: [an unusual pattern of activation of the ventricles]
  low QRS voltages in the frontal and horizontal leads: [small deflections as the ventricles activate, low QRS voltages]
  high QRS voltage: [large deflections as the ventricles activate]

  normal axis: [electrical activation in the usual direction]
  (horizontal|vertical|sagittal) axis: [a variant direction of electrical activation]
  left axis deviation: [a leftward shift in the direction of electrical activation]
  right axis deviation: [a rightward shift in the direction of electrical activation]
  extreme left axis deviation: [a marked leftward shift in the direction of electrical activation]
  extreme right axis deviation: [a marked rightward shift in the direction of electrical activation]
