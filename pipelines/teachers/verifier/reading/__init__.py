"""From an answer's text to clauses in which `&0` stands for a channel, `@0` for a time and `#0` for a number.

| module | makes of "**Humidity** fell to about sixty in May, and rose again." |
|---|---|
| `markup`, `spelling` | "Humidity fell to about 60 in May, and rose again." |
| `channels` | "&1 fell to about 60 in May, and rose again." |
| `times` | "&1 fell to about 60 in @0, and rose again.", with the steps of May as a `Moment` |
| `figures` | "&1 fell to #0 in @0, and rose again.", with 60 and its hedge as a `Figure` |
| `cutting` | a `Clause` for "&1 fell to #0 in @0", and one for "and rose again." |

`cues` then finds the words that say what a number or a time is. Patterns in `series` are written for this marked,
lower-case text.
"""
