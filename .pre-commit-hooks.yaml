- id: heapwright
  name: heapwright
  description: Check the project. The cache skips every file that the commit does not affect.
  entry: heapwright check --allow-unknown
  args: ["."]
  language: python
  files: '\.(c|h|i|java|vpr|sil|sarif)$|(^|/)heapwright\.toml$'
  pass_filenames: false

- id: heapwright-files
  name: heapwright (staged files)
  description: Check only the staged files, linked with each other.
  entry: heapwright check --allow-unknown --no-details
  language: python
  files: '\.(c|java|vpr|sil)$'
  require_serial: true
