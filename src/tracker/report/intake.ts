/** What a list says of the files that a run has taken in. */
export const intakeMark = ({ nothingNew }: { nothingNew?: true | undefined }): string | undefined =>
  nothingNew && 'no new files';
