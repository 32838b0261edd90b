export function interceptSteps(onStep: (step: { what: string; frees: boolean }) => boolean): () => void;
