const PART_NUMBER = /(?<=(?:^|\/)part-[mr]-)\d+(?=[^/]*$)/;

export const digits = (number: number): string => String(number).padStart(5, '0');
export const isPart = (name: string): boolean => PART_NUMBER.test(name);
export const numberOfPart = (name: string): number => Number(PART_NUMBER.exec(name)![0]);
export const renumberedPart = (name: string, number: number): string => name.replace(PART_NUMBER, digits(number));
export const shiftedPart = (name: string, by: number): string =>
  isPart(name) ? renumberedPart(name, by + numberOfPart(name)) : name;
