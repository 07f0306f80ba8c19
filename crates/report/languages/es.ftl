### A report's words in Spanish. A model translated them from en.ftl, which says what each is for.

english-name = Spanish
own-name = español

comma = ,{" "}
semicolon = ;{" "}
between-sentences = {" "}
sentence = { $words }.
and-more = { $shown } y { $count } más

months = enero, febrero, marzo, abril, mayo, junio, julio, agosto, septiembre, octubre, noviembre, diciembre
short-months = ene, feb, mar, abr, may, jun, jul, ago, sept, oct, nov, dic
one-day = { $day } de { $month } de { $year }
one-month = { $month } de { $year }
one-quarter = T{ $quarter } de { $year }
one-year = { $year }
days-of-month = del { $day } al { $last-day } de { $month } de { $year }
days-of-year = del { $day } de { $month } al { $last-day } de { $last-month } de { $year }
days = del { $day } de { $month } de { $year } al { $last-day } de { $last-month } de { $last-year }
chart-day = { $day } { $month }
chart-month = { $month } { $year }

state-open = abierto
state-closed = cerrado
state-merged = fusionado

title = { $repositories }: { $period }
title-filtered = { $title } ({ $filter })
only-label = etiqueta «{ $name }»
only-milestone = hito «{ $name }»
only-author = de { $names }
window = Del { $first } al { $last }, ambos incluidos, en la zona horaria { $zone }. Datos del { $now }.
milestone-progress = El hito «{ $name }», hoy: { $closed } de { $total } cerrados ({ $percent } %)
milestone-due = fecha límite: { $day }
compared = Frente al período anterior ({ $period }): { $changes }.
compared-pulls = pull requests fusionados { $merged }, nuevos { $opened }
compared-issues = incidencias cerradas { $closed }, nuevas { $opened }
compared-open = en curso { $active }, pendientes { $pending }

pulls-merged = { $count ->
    [one] 1 pull request fusionado
   *[other] { $count } pull requests fusionados
}
pulls-unmerged = { $count ->
    [one] 1 pull request cerrado sin fusionar
   *[other] { $count } pull requests cerrados sin fusionar
}
pulls-unmerged-too = { $count ->
    [one] 1 cerrado sin fusionar
   *[other] { $count } cerrados sin fusionar
}
pulls-opened = { $count ->
    [one] 1 pull request nuevo
   *[other] { $count } pull requests nuevos
}
pulls-opened-too = { $count ->
    [one] 1 nuevo
   *[other] { $count } nuevos
}
issues-closed = { $count ->
    [one] 1 incidencia cerrada
   *[other] { $count } incidencias cerradas
}
not-completed = { $closed } ({ $count } sin completar)
issues-opened = { $count ->
    [one] 1 incidencia nueva
   *[other] { $count } incidencias nuevas
}
issues-opened-too = { $count ->
    [one] 1 nueva
   *[other] { $count } nuevas
}
nothing-happened = No se fusionó, cerró ni abrió nada
still-open = { $pending ->
    [one] { $active } en curso, 1 pendiente
   *[other] { $active } en curso, { $pending } pendientes
}
at-risk = { $count } en riesgo
tasks-merged = { $count ->
    [one] 1 tarea fusionada
   *[other] { $count } tareas fusionadas
}
tasks-dropped = { $count ->
    [one] 1 tarea descartada
   *[other] { $count } tareas descartadas
}
tasks-dropped-too = { $count ->
    [one] 1 descartada
   *[other] { $count } descartadas
}
tasks-in-progress = { $count ->
    [one] 1 tarea en curso
   *[other] { $count } tareas en curso
}
tasks-in-progress-too = { $count } en curso
tasks-ended-outside = { $count ->
    [one] 1 tarea terminada fuera del período
   *[other] { $count } tareas terminadas fuera del período
}
tasks-ended-outside-too = { $count ->
    [one] 1 terminada fuera del período
   *[other] { $count } terminadas fuera del período
}
tasks-waiting = { $count ->
    [one] 1 tarea a la espera del propietario
   *[other] { $count } tareas a la espera del propietario
}
tasks-waiting-too = { $count } a la espera del propietario
tasks-unknown = Tareas desconocidas
submissions-held = { $count ->
    [one] 1 entrega retenida
   *[other] { $count } entregas retenidas
}
agents-nothing = Ningún agente trabajó en una tarea en este período, y no hay nada a la espera del propietario

summary = Resumen
summary-credit = El párrafo anterior lo escribió un modelo. Se comprobaron sus referencias y los estados, autores y cifras que expresa con claridad, pero no sus fechas, descripciones ni valoraciones. El resto está calculado.
done = Hecho
done-nothing = No se fusionó ni se completó nada.
new = Nuevo
in-progress = En curso
in-progress-nothing = No había pull requests abiertos ni incidencias asignadas.
pending = Pendiente
pending-nothing = No había incidencias abiertas sin asignar.
risks = Riesgos y bloqueos
risks-today = Riesgos y bloqueos de hoy
risks-today-remark = Reflejan la situación actual, no la del período.
risks-nothing = No se encontró ninguno.
attention = Requiere atención
attention-today = Requiere atención hoy
not-done = Cerrado sin completar
agents = Agentes
other-tasks = Otras tareas
notes = Notas

group-merged = Pull requests fusionados
group-critical = Fusionado: cambios incompatibles y seguridad
group-feature = Fusionado: funcionalidades
group-fix = Fusionado: correcciones
group-other = Fusionado: otros cambios
group-upkeep = Fusionado: documentación, pruebas y mantenimiento
group-completed = Incidencias completadas
group-new-pulls = Pull requests nuevos
group-older-pulls = Pull requests anteriores
group-assigned = Incidencias asignadas
group-new-issues = Incidencias nuevas
group-older-issues = Incidencias anteriores
group-blocked = Bloqueados
group-failing = Con comprobaciones fallidas
group-changes-requested = Con cambios solicitados
group-overdue = Fuera de plazo
group-awaiting-review = A la espera de revisión
group-unmerged = Pull requests cerrados sin fusionar
group-not-completed = Incidencias sin completar
group-tasks-merged = Tareas fusionadas
group-tasks-dropped = Tareas descartadas
group-tasks-in-progress = Tareas en curso
group-tasks-ended-outside = Tareas con actividad que terminaron fuera del período
group-tasks-waiting = Tareas a la espera del propietario
group-held = Entregas retenidas para revisión
tally-authors = Fusionados, por autor: { $names }.
tally-labels = Fusionados, por etiqueta: { $names }.
and-others = { $shown } y { $count } más

more = { $count } más
more-in-json = { $count } más en el informe JSON
by-bots = { $bots ->
    [one] { $count } de un bot
   *[other] { $count } de bots
}

by = de { $name }
assigned-to = asignada a { $names }
issue-by = incidencia de { $name }
draft = borrador
merged-since = se fusionó después
closed-since = se cerró después
not-planned = descartada
duplicate = duplicada
latest-comment = Último comentario
comment = { $link }, de { $name }, el { $day }: { $text }
submission = Entrega { $number }:
submission-about = { $count ->
    [one] agente «{ $agent }», 1 commit para { $branch }, { $day }
   *[other] agente «{ $agent }», { $count } commits para { $branch }, { $day }
}

task = Tarea { $name }:
between-facts = ;{" "}
task-merged = fusionada el { $day }
task-dropped = descartada el { $day }
task-in-progress = en curso
task-waits = a la espera del propietario
task-waits-review = a la espera de la revisión del propietario
task-waits-answer = a la espera de que el propietario responda a un comentario
task-waits-parent = a la espera del propietario, porque se descartó la tarea anterior
task-waits-stuck = a la espera del propietario, porque su ejecución se atascó
task-agent = agente «{ $agent }»
task-size = { $count ->
    [one] 1 archivo, { $lines }
   *[other] { $count } archivos, { $lines }
}
task-rounds = { $count ->
    [one] 1 ronda de revisión
   *[other] { $count } rondas de revisión
}
task-checks-passed = comprobaciones superadas: { $names }
task-checks-failed = comprobaciones fallidas: { $names }
task-tokens = { $amount } tokens
task-held = entrega { $number } retenida
task-rejected = entrega { $number } rechazada
task-undone = entrega { $number } deshecha
task-turned-down-earlier = { $count ->
    [one] 1 más rechazada o deshecha
   *[other] { $count } más rechazadas o deshechas
}
with-reason = { $event }: «{ $reason }»
with-cause = { $event }: { $cause }

blocked-by = depende de { $items }
blocked-by-unnamed = { $count ->
    [one] depende de 1 elemento abierto
   *[other] depende de { $count } elementos abiertos
}
labelled = con la etiqueta «{ $label }»
failing-checks = comprobaciones fallidas: { $names }
changes-requested = cambios solicitados por { $names }
no-review = sin revisión en los { $count } días desde que se abrió
overdue = el hito «{ $name }» venció el { $day }

not-begun = El período aún no ha comenzado.
not-ended = El período aún no ha terminado.
few-looked-up = Solo se consultaron las revisiones, comprobaciones y bloqueos de los { $count } elementos abiertos con actividad más reciente, de { $total } que podrían tenerlos, así que puede haber más riesgos.
unreadable-checks = { $count ->
    [one] El token no puede leer todas las comprobaciones de 1 pull request, así que alguna podría estar fallando.
   *[other] El token no puede leer todas las comprobaciones de { $count } pull requests, así que alguna podría estar fallando.
}
unreadable-tasks = No se pudieron leer las tareas, así que del trabajo de los agentes solo se muestra lo retenido.
only-workflows = El token no puede leer los check runs, así que solo se consultaron GitHub Actions y los estados de los commits.

chart-by-day = Actividad por día
chart-by-week = Actividad por semana
chart-by-month = Actividad por mes
chart-by-year = Actividad por año
chart-merged = pull requests fusionados
chart-closed = incidencias cerradas
chart-tasks = tareas fusionadas
chart-opened = incidencias y pull requests nuevos
chart-nothing = No hay nada que mostrar en este período.

typed-today = hoy, ahora
typed-yesterday = ayer
typed-this = este, esta, actual
typed-last = pasado, pasada, anterior, último, última, últimos, últimas
typed-since = desde, partir
typed-until = a, al, hasta
typed-between = entre
typed-and = y
typed-after-range = {""}
typed-day = día, días
typed-week = semana, semanas
typed-month = mes, meses
typed-quarter = t, trimestre
typed-year = año, años
typed-filler = de, del, el, la, los, las, en
typed-numbers = uno un una, dos, tres, cuatro, cinco, seis, siete, ocho, nueve, diez, once, doce
typed-ordinals = primer primero primera, segundo segunda, tercer tercero tercera, cuarto cuarta
typed-before-ordinal = {""}
typed-after-ordinal = º, er, ro, do
typed-after-month = {""}
typed-after-year = {""}

label-blocked = bloqueado, bloqueada, bloqueante, bloqueo, en espera, en pausa
label-critical = seguridad, vulnerabilidad, incompatible
label-feature = funcionalidad, mejora, característica
label-fix = error, fallo, corrección, defecto, regresión
label-upkeep = documentación, prueba, pruebas, mantenimiento, dependencias, refactorización
label-negation = no, sin
