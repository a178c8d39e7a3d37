/** Buffer's own methods behind `write` and `toString`, without their argument handling, which costs as much again. */
export interface FastBuffer extends Buffer {
  utf8Write(text: string, offset: number, length?: number): number;
  latin1Write(text: string, offset: number, length?: number): number;
  ucs2Write(text: string, offset: number, length: number): number;
  ucs2Slice(start: number, end: number): string;
  utf8Slice(start: number, end: number): string;
  latin1Slice(start: number, end: number): string;
}
