title: Operators that give the answer
target: operators_section:blocks
