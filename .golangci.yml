version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - revive
    - unconvert
  settings:
    misspell:
      locale: ""
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: error-strings
        - name: error-naming
        - name: receiver-naming
        - name: var-naming
  exclusions:
    presets:
      - std-error-handling
    rules:
      # These methods are called through a generic interface, which the linter cannot follow.
      - linters: [unused]
        path: internal/drive/handle\.go|collection\.go
        text: heldCore|\.declaration
