title: knowledge bases and learned graphs
place: own-page
target: mwpbaselines.report.knowledge.sections:board_sections
for_run: mwpbaselines.report.knowledge.one_run:analyse_run
