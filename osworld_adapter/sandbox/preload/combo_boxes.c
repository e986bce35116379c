/* LibreOffice builds a drop-down list from a toggle button and a GtkCellView. Neither tells AT-SPI what it shows.
 * So whenever the view is given a row, the button becomes a combo box that is named after that row. */

#include "preload.h"

#include <errno.h>
#include <string.h>

#define ATK_ROLE_COMBO_BOX 11
#define G_TYPE_STRING 64
#define TEXT_COLUMN 0

static void describe(void *gtk, void *view, void *path) {
  size_t (*button_type)(void) = dlsym(gtk, "gtk_toggle_button_get_type");
  void *(*get_ancestor)(void *, size_t) = dlsym(gtk, "gtk_widget_get_ancestor");
  void *(*get_accessible)(void *) = dlsym(gtk, "gtk_widget_get_accessible");
  void *(*get_model)(void *) = dlsym(gtk, "gtk_cell_view_get_model");
  size_t (*get_column_type)(void *, int) = dlsym(gtk, "gtk_tree_model_get_column_type");
  int (*get_row)(void *, void *, void *) = dlsym(gtk, "gtk_tree_model_get_iter");
  void (*get_values)(void *, void *, ...) = dlsym(gtk, "gtk_tree_model_get");
  void (*set_role)(void *, int) = dlsym(gtk, "atk_object_set_role");
  void (*set_name)(void *, const char *) = dlsym(gtk, "atk_object_set_name");
  void (*release)(void *) = dlsym(gtk, "g_free");

  void *button = get_ancestor(view, button_type()), *model = get_model(view);
  if (!button) return;
  char *text = NULL;
  void *row[4]; /* A GtkTreeIter. */
  if (model && path && get_column_type(model, TEXT_COLUMN) == G_TYPE_STRING && get_row(model, row, path))
    get_values(model, row, TEXT_COLUMN, &text, -1);
  set_role(get_accessible(button), ATK_ROLE_COMBO_BOX);
  set_name(get_accessible(button), text ? text : "");
  release(text);
}

/* A program may load GTK from a plug-in, where RTLD_NEXT does not look. */
static void *loaded_gtk(void) {
  const char *versions[] = {"libgtk-3.so.0", "libgtk-x11-2.0.so.0", "libgtk-4.so.1"};
  void *gtk = NULL;
  for (int index = 0; index < 3 && !gtk; index++) gtk = dlopen(versions[index], RTLD_LAZY | RTLD_NOLOAD);
  return gtk;
}

void gtk_cell_view_set_displayed_row(void *view, void *path) {
  void *gtk = loaded_gtk();
  ((void (*)(void *, void *))dlsym(gtk ? gtk : RTLD_NEXT, __func__))(view, path);
  if (gtk && !strcmp(program_invocation_short_name, "soffice.bin")) describe(gtk, view, path);
}
