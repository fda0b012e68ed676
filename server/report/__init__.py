"""report.html, one self-contained page, and the blocks and charts that a task makes its sections of.

A chart is one value, which gives both the page's HTML and an SVG that stands alone. The page carries the files that
Python made, so a saved chart is the same from either. Typst makes the PDF and the PNG from that SVG.

The charts are not Vega-Lite's. It would add 0.77 MB to every page, leave a reader without JavaScript no charts, and
compile expressions from text, which the content security policy forbids. Its converter, vl-convert 1.9, failed on a PDF
with colour emoji.

A sentence calls something the largest only if its interval lies above all the others. Charts compare up to 8 classes,
and a table shows up to 400 rows.
"""
