- id: tf2migrate-check
  name: tf2migrate check
  description: Report TensorFlow code that breaks or changes its result on TensorFlow 2.
  entry: tf2migrate check
  language: python
  types_or: [python, jupyter]
  # One process sees all the files, and starts workers itself when they pay.
  require_serial: true
  minimum_pre_commit_version: 2.9.2

- id: tf2migrate-fix
  name: tf2migrate fix
  description: Rewrite TensorFlow 1 code so that it runs on TensorFlow 2.
  entry: tf2migrate fix --write
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: 2.9.2
