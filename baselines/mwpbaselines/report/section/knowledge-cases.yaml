title: problems that a learned graph decides
place: cases
target: mwpbaselines.report.knowledge.sections:board_cases
