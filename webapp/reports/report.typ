// Every string comes from report.json, and Typst shows a string as it is.
#let report = json("report.json")
#let muted = rgb("#566275")
#let rule = 0.4pt + rgb("#cfd5df")
// Each tone has a sign as well as a colour, since reports are printed in black.
#let tones = (
  fault: (rgb("#b9211e"), rgb("#fdeae9"), "■"),
  alarm: (rgb("#8f5200"), rgb("#fdf0d7"), "▲"),
  clear: (rgb("#136c40"), rgb("#e2f5ea"), "●"),
  unknown: (rgb("#5d4a9c"), rgb("#efecf9"), "◇"),
)
#let marked(cell) = if cell.tone in tones {
  let (ink, ground, sign) = tones.at(cell.tone)
  box(fill: ground, radius: 2pt, inset: (x: 3pt), outset: (y: 2.2pt), text(ink, weight: "bold")[#text(0.75em, baseline: -0.05em, sign)~#cell.text])
} else { cell.text }

#set document(title: report.title + " · " + report.subtitle)
#set text(font: report.fonts, size: 8.5pt, lang: report.language, fill: rgb("#18202c"))
#set page(paper: "a4", margin: (x: 15mm, top: 16mm, bottom: 18mm), footer: context text(7pt, muted)[
  Wheeltapper · #report.title · #report.made #h(1fr) #counter(page).display("1 / 1", both: true)
])
#show heading: it => block(above: 16pt, below: 6pt, sticky: true, text(10.5pt, it.body))
// A long file name has no spaces to break at.
#show regex("[!-~]{28,}"): it => it.text.clusters().chunks(4).map(part => part.join()).join(sym.zws)

#grid(columns: (1fr, auto), column-gutter: 12pt, align: horizon,
  stack(spacing: 9pt, text(18pt, weight: "bold", report.title), text(10pt, muted, report.subtitle)),
  if report.state != none { text(13pt, marked(report.state)) },
)
#block(above: 14pt, stroke: rule, radius: 4pt, inset: 10pt, grid(
  columns: (1fr,) * 4, row-gutter: 12pt, column-gutter: 8pt,
  ..report.facts.map(fact => stack(spacing: 6pt, text(7.5pt, muted, fact.name), text(10pt, weight: "bold", marked(fact)))),
))
#text(7.5pt, muted, report.notes.join(" · "))

#for part in report.tables {
  heading(part.title)
  if part.rows.len() > 0 {
    layout(size => {
      // A column of prose takes the spare width; a long name in any other may not squeeze it out.
      let width(index) = calc.min(size.width / 4.5, 9pt + calc.max(
        measure(text(7.5pt, part.columns.at(index).title)).width,
        ..part.rows.map(row => row.at(index)).dedup().map(cell => measure(marked(cell)).width),
      ))
      table(
        columns: part.columns.enumerate().map(((index, column)) => if column.wide { 1fr } else { width(index) }),
        stroke: (_, y) => (bottom: rule), inset: (x: 4pt, y: 5pt),
        table.header(..part.columns.map(column => text(7.5pt, muted, column.title))),
        ..part.rows.flatten().map(cell => table.cell(breakable: cell.text.len() > 400, marked(cell))),
      )
    })
  }
  if part.remark != "" { par(text(muted, part.remark)) }
}

#if report.photos.len() > 0 {
  heading(report.photos_title)
  for row in report.photos.chunks(3) {
    block(breakable: false, grid(columns: (1fr,) * 3, column-gutter: 8pt, ..row.map(photo => stack(
      spacing: 6pt,
      box(width: 100%, height: 43mm, fill: luma(235), align(center + horizon,
        if photo.file == "" { text(muted, report.no_picture) } else { image(photo.file, width: 100%, height: 100%, fit: "contain", alt: photo.title) })),
      [#strong(photo.title) #h(1fr) #marked(photo.state)],
      text(7.5pt, muted, photo.place),
    ))))
  }
}
