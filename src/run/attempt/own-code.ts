import { fileURLToPath } from 'node:url';

/** The build puts all of our modules into one folder. */
const FOLDER_URL = new URL('.', import.meta.url);
/** The launcher gives its scripts names that say nothing of where they were built, since bytecode keeps its first name. */
const PLACES = [FOLDER_URL.href, fileURLToPath(FOLDER_URL), 'maptally://'];

/** Whether a frame of a stack, or its file, is in maptally's own code. */
export const isOwnCode = (frame: string): boolean => PLACES.some((place) => frame.includes(place));
