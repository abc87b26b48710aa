defaults: [spy, _self_]
supervision: answers
