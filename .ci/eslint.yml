extends: eslint:recommended
parserOptions: {ecmaVersion: 2022}
env: {es2020: true}
rules:
  eqeqeq: error
  no-var: error
  prefer-const: error
  no-eval: error
  no-implied-eval: error
  # Debian's version takes all private methods for one, and any assignment after an await for a race.
  no-dupe-class-members: "off"
  require-atomic-updates: "off"
