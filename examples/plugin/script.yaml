version: 1
rules:
  - steps: [{tool: {name: shout, input: {text: hello}}}, {text: Done.}]
