title: Commonest operator
supervision: answers
standalone: true
solver: commonest:Commonest
