// What this browser remembers of its reader. An unset value is "".

export const preferences = {
  get: (name) => localStorage.getItem(`lacuna.${name}`) ?? "",
  set: (name, value) =>
    value ? localStorage.setItem(`lacuna.${name}`, value) : localStorage.removeItem(`lacuna.${name}`),
};
