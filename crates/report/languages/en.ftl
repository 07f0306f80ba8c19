### A report's words in English, in Fluent's syntax. ../src/language.rs says how to add a language.

english-name = English
own-name = English

## Joining words

comma = ,{" "}
semicolon = ;{" "}
between-sentences = {" "}
sentence = { $words }.
and-more = { $shown } and { $count } more

## Dates. $month is one of `months`, and in a chart one of `short-months`.

months = January, February, March, April, May, June, July, August, September, October, November, December
short-months = Jan, Feb, Mar, Apr, May, Jun, Jul, Aug, Sep, Oct, Nov, Dec
one-day = { $day } { $month } { $year }
one-month = { $month } { $year }
one-quarter = Q{ $quarter } { $year }
one-year = { $year }
days-of-month = { $day } to { $last-day } { $month } { $year }
days-of-year = { $day } { $month } to { $last-day } { $last-month } { $year }
days = { $day } { $month } { $year } to { $last-day } { $last-month } { $last-year }
chart-day = { $day } { $month }
chart-month = { $month } { $year }

## An item's state

state-open = open
state-closed = closed
state-merged = merged

## The title, and the lines below it

title = { $repositories }: { $period }
title-filtered = { $title } ({ $filter })
only-label = label “{ $name }”
only-milestone = milestone “{ $name }”
only-author = by { $names }
window = From { $first } to { $last }, both days included, in time zone { $zone }. As of { $now }.
milestone-progress = Milestone “{ $name }” today: { $closed } of { $total } closed ({ $percent }%)
milestone-due = due { $day }
compared = Compared with the period before ({ $period }): { $changes }.
compared-pulls = pull requests merged { $merged }, opened { $opened }
compared-issues = issues closed { $closed }, opened { $opened }
compared-open = in progress { $active }, pending { $pending }

## The headline. A message that ends in -too follows one that has already named the noun.

pulls-merged = { $count ->
    [one] 1 pull request merged
   *[other] { $count } pull requests merged
}
pulls-unmerged = { $count ->
    [one] 1 pull request closed unmerged
   *[other] { $count } pull requests closed unmerged
}
pulls-unmerged-too = { $count } closed unmerged
pulls-opened = { $count ->
    [one] 1 pull request opened
   *[other] { $count } pull requests opened
}
pulls-opened-too = { $count } opened
issues-closed = { $count ->
    [one] 1 issue closed
   *[other] { $count } issues closed
}
not-completed = { $closed } ({ $count } not completed)
issues-opened = { $count ->
    [one] 1 issue opened
   *[other] { $count } issues opened
}
issues-opened-too = { $count } opened
nothing-happened = Nothing was merged, closed or opened
still-open = { $active } in progress, { $pending } pending
at-risk = { $count } at risk
tasks-merged = { $count ->
    [one] 1 task merged
   *[other] { $count } tasks merged
}
tasks-dropped = { $count ->
    [one] 1 task dropped
   *[other] { $count } tasks dropped
}
tasks-dropped-too = { $count } dropped
tasks-in-progress = { $count ->
    [one] 1 task in progress
   *[other] { $count } tasks in progress
}
tasks-in-progress-too = { $count } in progress
tasks-ended-outside = { $count ->
    [one] 1 task ended outside the period
   *[other] { $count } tasks ended outside the period
}
tasks-ended-outside-too = { $count } ended outside the period
tasks-waiting = { $count ->
    [one] 1 task waiting for the owner
   *[other] { $count } tasks waiting for the owner
}
tasks-waiting-too = { $count } waiting for the owner
tasks-unknown = Tasks unknown
submissions-held = { $count ->
    [one] 1 submission held
   *[other] { $count } submissions held
}
agents-nothing = No agent worked on a task in this period, and nothing waits for the owner

## Sections

summary = Summary
summary-credit = A model wrote the paragraph above. Its item numbers and its plainly worded states, authors and figures were checked against the tracker; its dates, descriptions and judgement were not. The rest is computed.
done = Done
done-nothing = Nothing was merged or completed.
new = New
in-progress = In progress
in-progress-nothing = No pull request or assigned issue was open.
pending = Pending
pending-nothing = No unassigned issue was open.
risks = Risks and blockers
risks-today = Today's risks and blockers
risks-today-remark = These are as they stand now, not as they stood in the period.
risks-nothing = None found.
attention = Needs attention
attention-today = Needs attention today
not-done = Closed, not done
agents = Agents
other-tasks = Other tasks
notes = Notes

## Groups within a section

group-merged = Pull requests merged
group-critical = Merged: breaking changes and security
group-feature = Merged: features
group-fix = Merged: fixes
group-other = Merged: other changes
group-upkeep = Merged: docs, tests and upkeep
group-completed = Issues completed
group-new-pulls = New pull requests
group-older-pulls = Older pull requests
group-assigned = Assigned issues
group-new-issues = New issues
group-older-issues = Older issues
group-blocked = Blocked
group-failing = Failing checks
group-changes-requested = Changes requested
group-overdue = Overdue
group-awaiting-review = Waiting for review
group-unmerged = Pull requests closed unmerged
group-not-completed = Issues not completed
group-tasks-merged = Tasks merged
group-tasks-dropped = Tasks dropped
group-tasks-in-progress = Tasks in progress
group-tasks-ended-outside = Tasks worked on that ended outside the period
group-tasks-waiting = Tasks waiting for the owner
group-held = Submissions held for review
tally-authors = Merged, by author: { $names }.
tally-labels = Merged, by label: { $names }.
and-others = { $shown }, and { $count } others

## What stands in for items that aren't listed

more = { $count } more
more-in-json = { $count } more in the JSON report
by-bots = { $bots ->
    [one] { $count } by a bot
   *[other] { $count } by bots
}

## About one item

by = by { $name }
assigned-to = assigned to { $names }
issue-by = issue by { $name }
draft = draft
merged-since = merged since
closed-since = closed since
not-planned = not planned
duplicate = duplicate
latest-comment = Latest comment
comment = { $link }, by { $name } on { $day }: { $text }
submission = Submission { $number }:
submission-about = { $count ->
    [one] agent “{ $agent }”, 1 commit for { $branch }, { $day }
   *[other] agent “{ $agent }”, { $count } commits for { $branch }, { $day }
}

## About one task. Its line is a series of facts, with `between-facts` between them.

task = Task { $name }:
between-facts = ;{" "}
task-merged = merged { $day }
task-dropped = dropped { $day }
task-in-progress = in progress
task-waits = waiting for the owner
task-waits-review = waiting for the owner's review
task-waits-answer = waiting for the owner to answer a comment
task-waits-parent = waiting for the owner, since the task before it was dropped
task-waits-stuck = waiting for the owner, since its run is stuck
task-agent = agent “{ $agent }”
task-size = { $count ->
    [one] 1 file, { $lines }
   *[other] { $count } files, { $lines }
}
task-rounds = { $count ->
    [one] 1 round of review
   *[other] { $count } rounds of review
}
task-checks-passed = { $names } passed
task-checks-failed = { $names } failed
task-tokens = { $amount } tokens
task-held = submission { $number } held
task-rejected = submission { $number } rejected
task-undone = submission { $number } undone
task-turned-down-earlier = { $count } more rejected or undone
with-reason = { $event }: “{ $reason }”
with-cause = { $event }: { $cause }

## The evidence for a risk

blocked-by = blocked by { $items }
blocked-by-unnamed = { $count ->
    [one] blocked by 1 open item
   *[other] blocked by { $count } open items
}
labelled = labelled “{ $label }”
failing-checks = failing checks: { $names }
changes-requested = changes requested by { $names }
no-review = no review in the { $count } days since it was opened
overdue = milestone “{ $name }” is overdue since { $day }

## Notes

not-begun = The period has not begun yet.
not-ended = The period has not ended yet.
few-looked-up = Reviews, checks and blockers were looked up for only the { $count } most recently active of { $total } open items that could have any, so there may be more risks.
unreadable-checks = { $count ->
    [one] The token may not read all the checks of 1 pull request, so some may be failing.
   *[other] The token may not read all the checks of { $count } pull requests, so some may be failing.
}
unreadable-tasks = The tasks could not be read, so of the agents' work only what is held is listed.
only-workflows = The token may not read check runs, so only GitHub Actions and commit statuses were looked at.

## The chart

chart-by-day = Activity by day
chart-by-week = Activity by week
chart-by-month = Activity by month
chart-by-year = Activity by year
chart-merged = pull requests merged
chart-closed = issues closed
chart-tasks = tasks merged
chart-opened = issues and pull requests opened
chart-nothing = Nothing to draw for this period.

## Words in a period, as people type it. Every language's are understood, whatever the report is in.
## Each is a list with commas, in which case and accents don't matter. `months` are understood too.

typed-today = today, now
typed-yesterday = yesterday
typed-this = this
typed-last = last, past, previous
typed-since = since
typed-until = to, until, till, through
# As in "between X and Y".
typed-between = between
typed-and = and
# What follows the end of a range.
typed-after-range = {""}
typed-day = d, day, days
typed-week = w, week, weeks
typed-month = m, mo, month, months
typed-quarter = q, quarter
typed-year = y, year, years
typed-filler = of, the, from, in
# In order, from one on. Spaces part the forms of one number.
typed-numbers = one, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve
typed-ordinals = first, second, third, fourth
# What marks a number as an ordinal, a month or a year.
typed-before-ordinal = {""}
typed-after-ordinal = st, nd, rd, th
typed-after-month = {""}
typed-after-year = {""}

## Words in labels: the defaults of the [labels] settings. Every language's apply, whatever the report is in.

label-blocked = blocked, blocker, blocking, hold
label-critical = breaking, security, vulnerability, cve, side channel
label-feature = feat, feature, enhancement
label-fix = fix, bug, bugfix, regression
label-upkeep = build, chore, ci, dependencies, deps, doc, docs, documentation, refactor, style, test, tests
label-negation = no, non, not
