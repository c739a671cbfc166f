- id: review-squad
  name: review-squad
  description: Reviews what is staged, and stops the commit on a high finding or an incomplete review.
  entry: review-squad review staged
  args: [--fail-on, high]
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
